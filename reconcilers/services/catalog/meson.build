subdir('osb')
subdir('registry')
subdir('schema')

sources += files(
  'broker.c',
  'bundle.c',
  'definition.c',
  'faults.c',
  'offering.c',
  'parameter_schema.c',
  'plan.c',
  'preflight.c',
  'retire.c',
  'rules.c',
  'selector.c',
  'sensitive.c',
  'source.c',
  'spelling.c',
)
