sources += files(
  'cache.c',
  'credentials.c',
  'exec_plugin.c',
  'framer.c',
  'informer.c',
  'kube.c',
  'kubeconfig.c',
  'object.c',
  'reflector.c',
  'resource.c',
  'tree.c',
)
