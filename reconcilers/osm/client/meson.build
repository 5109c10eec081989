sources += files(
  'catalog.c',
  'connection.c',
  'nbi.c',
  'owner.c',
)
