sources += files(
  'driver.c',
  'next_action.c',
  'orchestration.c',
  'run.c',
  'sequence.c',
  'step.c',
)
