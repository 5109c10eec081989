cmocka = dependency('cmocka')

foreach name : unit_tests
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [core, cmocka]))
endforeach
