# Published playbooks include this role to load Kubernetes modules. Here kubernetes.core gives them.
[]
