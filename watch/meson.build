subdir('kube')
subdir('source')
