sources += files(
  'certificate.c',
  'chunked.c',
  'connections.c',
  'exchange.c',
  'head.c',
  'message.c',
  'server.c',
  'websocket.c',
  'workers.c',
)
