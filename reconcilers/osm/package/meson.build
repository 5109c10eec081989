sources += files(
  'archive.c',
  'contents.c',
  'descriptor.c',
  'graph.c',
  'ignore.c',
  'lint.c',
  'package.c',
  'problems.c',
  'read.c',
  'submodules.c',
)
