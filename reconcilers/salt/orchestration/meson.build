sources += files(
  'follow.c',
  'gitops.c',
  'launch.c',
  'next_action.c',
  'orchestration.c',
  'run.c',
  'sequence.c',
)
