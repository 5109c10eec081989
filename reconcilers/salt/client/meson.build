sources += files(
  'api.c',
  'envelope.c',
  'jid.c',
  'links.c',
  'python_json.c',
  'sse.c',
  'stream.c',
  'survey.c',
  'tracker.c',
)
