sources += files(
  'compare.c',
  'prune.c',
  'safeguard.c',
  'step.c',
  'sync_plan.c',
  'sync_run.c',
  'upload.c',
)
