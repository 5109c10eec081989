subdir('binding')
subdir('catalog')
subdir('drivers')
subdir('instance')
subdir('tenant')

sources += files(
  'family.c',
  'identity.c',
  'masking.c',
  'order.c',
  'parameter_secrets.c',
  'parameters.c',
  'platform.c',
  'record.c',
  'record_store.c',
  'run.c',
  'services.c',
)
