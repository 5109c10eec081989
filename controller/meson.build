subdir('operation')
subdir('runtime')
subdir('status')
