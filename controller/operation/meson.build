sources += files(
  'inbox.c',
  'operation.c',
)
