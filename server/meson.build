libraries += dependency('libssl', version: '>= 3.0')

subdir('broker')

sources += files(
  'certificate.c',
  'chunked.c',
  'connections.c',
  'exchange.c',
  'head.c',
  'message.c',
  'probes.c',
  'server.c',
  'webhook.c',
  'websocket.c',
  'workers.c',
)

unit_tests += ['server']
