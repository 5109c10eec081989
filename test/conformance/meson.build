# The linker sends the product's calls of these to the suite's __wrap_ functions.
wrapped = [
  'clock_now', 'clock_wall', 'random_jitter', 'stop_sleep',
  'http_perform', 'informer_start',
  'manager_control', 'queue_new', 'thread_start',
  'engine_follow', 'engine_start', 'observe_transitions',
  'events_record', 'log_write',
]

test('conformance', executable(
  'test_conformance',
  'api_server.c',
  'clock.c',
  'engine_hooks.c',
  'ledger.c',
  'network.c',
  'operator.c',
  'scenarios.c',
  'subjects/broker.c',
  'subjects/bundle.c',
  'subjects/osm.c',
  'subjects/osm_cli.c',
  'subjects/osm_nbi.c',
  'subjects/salt.c',
  'subjects/services.c',
  'test_conformance.c',
  'trial.c',
  'verdict.c',
  'watches.c',
  dependencies: [core, cmocka],
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
))
