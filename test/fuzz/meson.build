fuzz_targets = ['catalog', 'kubernetes', 'osm', 'salt', 'server']
common = files('fuzz.c', 'mutate.c')

if get_option('fuzz')
  driver = static_library('driver', common, dependencies: core)
  programs = []
  foreach name : fuzz_targets
    programs += executable(
      'fuzz_' + name, 'fuzz_@0@.c'.format(name),
      dependencies: core, link_whole: driver, link_args: '-fsanitize=fuzzer',
    )
  endforeach
  alias_target('fuzzers', programs)
else
  # Never built. It gives these files their compile commands, for clang-tidy and editors.
  foreach name : fuzz_targets
    common += files('fuzz_@0@.c'.format(name))
  endforeach
  static_library('fuzz', common, dependencies: core, build_by_default: false)
endif
