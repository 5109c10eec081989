subdir('broker')
subdir('console')
subdir('http')

sources += files(
  'probes.c',
  'webhook.c',
)
