cmocka = dependency('cmocka')

foreach name : [
  'osm_decisions',
  'text',
  'yaml',
]
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [core, cmocka]))
endforeach
