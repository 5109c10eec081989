subdir('catalog')

sources += files(
  'applied.c',
  'extra_vars.c',
  'instance.c',
  'janitor.c',
  'parameters.c',
  'pod_report.c',
  'record.c',
  'run.c',
  'sandbox.c',
  'services.c',
)
