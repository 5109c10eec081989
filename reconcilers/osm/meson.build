subdir('client')
subdir('instance')
subdir('package')
subdir('repository')
subdir('sync')

sources += files(
  'baseline.c',
  'fetcher.c',
  'generated.c',
  'osm.c',
  'osmnetworkservice.c',
  'osmpackage.c',
  'osmrepository.c',
  'removal.c',
  'sessions.c',
  'source.c',
  'sync_status.c',
)
