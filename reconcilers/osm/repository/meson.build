sources += files(
  'config.c',
  'ops.c',
  'ops_search.c',
  'repository.c',
  'variables.c',
)
