sources += files(
  'bundle.c',
  'catalog.c',
  'definition.c',
  'offering.c',
  'parameter_schema.c',
)
