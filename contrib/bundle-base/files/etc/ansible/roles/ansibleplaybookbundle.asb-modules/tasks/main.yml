# Published playbooks include this role to load the asb_* modules. Here they are always loaded.
[]
