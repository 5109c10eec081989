sources += files(
  'cache.c',
  'client.c',
  'credentials.c',
  'exec_plugin.c',
  'framer.c',
  'informer.c',
  'kubeconfig.c',
  'object.c',
  'reflector.c',
  'resource.c',
)
