sources += files(
  'driver.c',
  'request.c',
  'verdict.c',
)
