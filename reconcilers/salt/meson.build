subdir('client')
subdir('cluster')
subdir('job')
subdir('orchestration')

sources += files(
  'master.c',
  'salt.c',
)
