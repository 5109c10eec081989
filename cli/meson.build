sources += files(
  'command.c',
  'osm.c',
  'osm_apply.c',
  'osm_pack.c',
  'osm_plan.c',
  'run.c',
)
