sources += files(
  'action.c',
  'cluster.c',
  'expand.c',
  'inventory.c',
  'plan.c',
  'release.c',
  'turn.c',
)

unit_tests += ['cluster_actions', 'cluster_turns']
