sources += files(
  'certificate.c',
  'connection.c',
  'exchange.c',
  'listener.c',
  'message.c',
  'reader.c',
  'server.c',
  'websocket.c',
  'workers.c',
)
