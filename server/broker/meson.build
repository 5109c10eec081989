sources += files(
  'bindings.c',
  'broker.c',
  'call.c',
  'departed.c',
  'instances.c',
  'lifetime.c',
  'login.c',
  'offers.c',
  'poll.c',
  'store.c',
)

unit_tests += ['broker_poll']
