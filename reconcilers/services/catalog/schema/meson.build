sources += files(
  'check.c',
  'pattern.c',
  'reference.c',
  'validate.c',
)
