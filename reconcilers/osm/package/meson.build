sources += files(
  'archive.c',
  'checkout.c',
  'contents.c',
  'descriptor.c',
  'graph.c',
  'ignore.c',
  'lint.c',
  'package.c',
  'problems.c',
  'submodules.c',
)
