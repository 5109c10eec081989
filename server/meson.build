sources += files(
  'probes.c',
  'server.c',
)
