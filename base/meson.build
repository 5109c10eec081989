subdir('http')
subdir('yaml')

sources += files(
  'base64.c',
  'buf.c',
  'clock.c',
  'digest.c',
  'error.c',
  'file.c',
  'json.c',
  'log.c',
  'memory.c',
  'metrics.c',
  'process.c',
  'random.c',
  'redact.c',
  'scan.c',
  'stop.c',
  'text.c',
  'thread.c',
  'unicode.c',
)
