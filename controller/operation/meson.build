sources += files(
  'engine.c',
  'gate.c',
  'inbox.c',
  'operation.c',
)
