sources += files(
  'action.c',
  'cluster.c',
  'expand.c',
  'inventory.c',
  'lock.c',
  'plan.c',
  'plan_members.c',
  'plan_new_nodes.c',
  'planner.c',
  'release.c',
)
