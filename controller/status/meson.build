sources += files(
  'events.c',
  'last_operation.c',
  'observer.c',
  'status.c',
  'summary.c',
)
