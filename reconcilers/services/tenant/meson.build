sources += files(
  'marketplace.c',
  'orders.c',
)
