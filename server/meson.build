sources += files(
  'probes.c',
  'server.c',
  'webhook.c',
)
