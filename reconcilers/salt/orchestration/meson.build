sources += files(
  'driver.c',
  'driver_follow.c',
  'driver_start.c',
  'gitops.c',
  'next_action.c',
  'orchestration.c',
  'run.c',
  'sequence.c',
  'step.c',
)
