project(
  'lastop', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DLASTOP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2', '-Wno-format-nonliteral', '-Wshadow', '-Wstrict-prototypes',
    '-Wmissing-prototypes', '-Wvla', '-Wwrite-strings', '-Wno-missing-field-initializers',
    '-fstack-protector-strong',
    # Otherwise a function of ours replaces a library's internal one of the same name.
    '-fvisibility=hidden',
  ),
  language: 'c',
)
if get_option('buildtype') == 'release'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
if get_option('b_sanitize') != 'none'
  # UBSan's own checks for null make GCC believe that arguments are null.
  add_project_arguments(cc.get_supported_arguments('-Wno-format-overflow'), language: 'c')
endif
if get_option('fuzz')
  add_project_arguments(
    '-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all',
    '-fsanitize-coverage-ignorelist=' + meson.project_source_root() / 'test/fuzz/uncounted.txt',
    language: 'c',
  )
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', language: 'c')

cc.has_header('uthash.h', required: true)
libraries = [
  dependency('threads'),
  cc.find_library('http_parser', has_headers: 'http_parser.h'),
  dependency('jansson', version: '>= 2.13'),
  dependency('libarchive'),
  dependency('libcares', version: '>= 1.16'),
  dependency('libcrypto', version: '>= 3.0'),
  dependency('libcurl', version: '>= 7.80'),
  dependency('libpcre2-8'),
  dependency('libssl', version: '>= 3.0'),
  dependency('libwebsockets', version: '>= 4.0'),
  dependency('yaml-0.1'),
  dependency('zlib'),
]

# Each folder adds its files, and includes only the folders before it.
sources = []
subdir('base')
subdir('watch')
subdir('controller')
subdir('reconcilers')
subdir('server')
subdir('cli')

core = declare_dependency(
  link_with: static_library('lastop', sources, dependencies: libraries),
  include_directories: '.',
  dependencies: libraries,
)

lastop = executable('lastop', 'cli/main.c', dependencies: core, install: true)
foreach name : ['kubectl-lastop', 'kubectl_complete-lastop']
  install_symlink(name, pointing_to: 'lastop', install_dir: get_option('bindir'))
endforeach

# The program writes its own manual page and completion scripts.
if meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  share = get_option('datadir')
  foreach file, source : {
    'lastop.1': [['man'], get_option('mandir') / 'man1'],
    'lastop.bash': [['completion', 'bash'], share / 'bash-completion/completions'],
    '_lastop': [['completion', 'zsh'], share / 'zsh/site-functions'],
    'lastop.fish': [['completion', 'fish'], share / 'fish/vendor_completions.d'],
  }
    custom_target(output: file, command: [lastop, source[0]], capture: true, install: true, install_dir: source[1])
  endforeach
endif

if get_option('tests')
  subdir('test/unit')
  subdir('test/conformance')
endif
if get_option('tests') or get_option('fuzz')
  subdir('test/fuzz')
endif
