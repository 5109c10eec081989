sources += files(
  'image_name.c',
  'login.c',
  'registry.c',
)
