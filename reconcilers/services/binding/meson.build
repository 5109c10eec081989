sources += files(
  'binding.c',
  'entries.c',
  'projection.c',
  'secret.c',
  'summary.c',
  'workload.c',
)
