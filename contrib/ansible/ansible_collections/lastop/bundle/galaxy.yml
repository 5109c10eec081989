namespace: lastop
name: bundle
version: 0.1.0
readme: README.md
authors:
  - The lastop project
description: Report progress, credentials and state from an Ansible Playbook Bundle
license:
  - Apache-2.0
tags:
  - cloud
  - kubernetes
build_ignore:
  - "*__pycache__"
