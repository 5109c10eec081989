sources += files(
  'action.c',
  'cluster.c',
  'expand.c',
  'inventory.c',
  'plan.c',
  'plan_members.c',
  'plan_newcomers.c',
  'planner.c',
  'release.c',
  'turn.c',
)

unit_tests += ['cluster_actions', 'cluster_turns']
