sources += files(
  'driver.c',
  'gitops.c',
  'next_action.c',
  'orchestration.c',
  'run.c',
  'sequence.c',
  'step.c',
)
