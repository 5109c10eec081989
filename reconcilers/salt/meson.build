subdir('cluster')
