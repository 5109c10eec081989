subdir('broker')
subdir('bundle')
