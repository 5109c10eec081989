sources += files(
  'bindings.c',
  'broker.c',
  'call.c',
  'instances.c',
  'lifetime.c',
  'login.c',
  'offers.c',
  'poll.c',
  'store.c',
  'tombstones.c',
)
