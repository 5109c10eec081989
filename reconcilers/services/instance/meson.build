sources += files(
  'applied.c',
  'instance.c',
  'retained.c',
)
