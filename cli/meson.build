sources += files(
  'command.c',
)
