sources += files(
  'artifact.c',
  'directory.c',
  'git.c',
  'git_access.c',
  'git_checkout.c',
  'git_command.c',
  'git_memory.c',
  'git_signature.c',
  'git_url.c',
  'notifier.c',
  'snapshot.c',
  'tree.c',
)
