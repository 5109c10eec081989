sources += files(
  'driver.c',
  'engine.c',
  'gate.c',
  'inbox.c',
  'operation.c',
)
