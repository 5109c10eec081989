sources += files(
  'client.c',
  'listing.c',
)
