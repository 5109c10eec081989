subdir('broker')
subdir('bundle')

sources += files(
  'backends.c',
  'job.c',
)
