subdir('client')
subdir('helm')
subdir('instance')
subdir('package')
subdir('repository')
subdir('sync')
subdir('workspace')

sources += files(
  'baseline.c',
  'family.c',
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
