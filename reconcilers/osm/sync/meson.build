sources += files(
  'action.c',
  'compare.c',
  'plan.c',
  'prune.c',
  'run.c',
  'safeguard.c',
  'sync.c',
  'upload.c',
)
