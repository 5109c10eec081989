sources += files(
  'apply.c',
  'instances.c',
  'pack.c',
  'preview.c',
  'pruning.c',
  'workspace.c',
)
