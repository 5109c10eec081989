sources += files(
  'archive.c',
  'catalog.c',
  'checkout.c',
  'config.c',
  'connection.c',
  'contents.c',
  'descriptor.c',
  'graph.c',
  'lint.c',
  'nbi.c',
  'package.c',
  'problems.c',
  'repository.c',
  'settings.c',
  'step.c',
  'sync_plan.c',
  'sync_run.c',
  'upload.c',
)

unit_tests += ['osm_decisions']
