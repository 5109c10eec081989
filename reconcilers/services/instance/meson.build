sources += files(
  'instance.c',
  'retained.c',
)
