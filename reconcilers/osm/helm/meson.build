sources += files(
  'chart.c',
  'encoding.c',
  'scalar.c',
  'status.c',
  'values.c',
)
