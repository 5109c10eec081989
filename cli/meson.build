sources += files(
  'command.c',
  'osm.c',
  'osm_apply.c',
  'osm_pack.c',
  'osm_plan.c',
  'run.c',
  'run_broker.c',
  'run_osm.c',
  'run_salt.c',
  'run_services.c',
  'run_webhook.c',
)
