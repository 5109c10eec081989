sources += files(
  'censor.c',
  'failure.c',
  'lookup.c',
  'pillar.c',
  'runner_job.c',
  'verdict.c',
)
