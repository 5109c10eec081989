sources += files(
  'config.c',
  'ops.c',
  'ops_search.c',
  'read.c',
  'repository.c',
  'variables.c',
)
