sources += files(
  'settings.c',
  'yaml.c',
  'yaml_hint.c',
  'yaml_print.c',
  'yaml_scalar.c',
)
