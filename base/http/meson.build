sources += files(
  'dns.c',
  'http.c',
  'http_pool.c',
  'retry_after.c',
  'throttle.c',
  'url.c',
)
