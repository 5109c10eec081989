subdir('binding')
subdir('catalog')
subdir('drivers')
subdir('instance')

sources += files(
  'backend.c',
  'deletion.c',
  'flight.c',
  'identity.c',
  'masking.c',
  'order.c',
  'parameter_secrets.c',
  'parameters.c',
  'platform.c',
  'record.c',
  'run.c',
  'services.c',
  'step.c',
)
