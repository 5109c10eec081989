sources += files(
  'driver.c',
  'extra_vars.c',
  'janitor.c',
  'live_log.c',
  'pod_report.c',
  'sandbox.c',
)
