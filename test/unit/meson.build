cmocka = dependency('cmocka')

# NAME stands for test_NAME.c.
unit_tests = [
  'binding_decisions',
  'broker_poll',
  'bundle_pods',
  'catalog',
  'cluster_actions',
  'cluster_turns',
  'console',
  'git_url',
  'json',
  'osb_client',
  'osm_archive',
  'osm_decisions',
  'osm_instances',
  'osm_order',
  'queue',
  'redact',
  'reflector',
  'registry',
  'retry_after',
  'salt_moves',
  'salt_verdict',
  'salt_wire',
  'scan',
  'schema',
  'sensitive',
  'server',
  'service_records',
  'snapshot',
  'status',
  'text',
  'yaml',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [core, cmocka]))
endforeach
