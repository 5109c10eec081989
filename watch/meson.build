sources += files(
  'cache.c',
  'credentials.c',
  'directory.c',
  'exec_plugin.c',
  'framer.c',
  'informer.c',
  'kube.c',
  'kubeconfig.c',
  'notifier.c',
  'object.c',
  'reflector.c',
  'resource.c',
  'tree.c',
)

unit_tests += ['reflector']
