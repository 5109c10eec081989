version: 1.0
name: hello-apb
description: A web server that answers with your message
bindable: false
async: optional
tags:
  - sample
metadata:
  displayName: Hello
  longDescription: >-
    Deploys a small web server and a Service for it, and reports each step while it does.
  providerDisplayName: lastop
plans:
  - name: default
    description: A Deployment and a Service in your namespace
    free: true
    metadata:
      displayName: Default
    parameters:
      - name: message
        title: Message
        description: What the server answers.
        type: string
        default: Hello from lastop
        max_length: 1024
        updatable: true
      - name: replicas
        title: Replicas
        description: How many servers run.
        type: int
        default: 1
        minimum: 1
        maximum: 10
        updatable: true
      - name: password
        title: Password
        description: If set, visitors must log in as "hello" with this password.
        type: string
        display_type: password
        updatable: true
      - name: step_seconds
        title: Seconds between steps
        description: A pause after each step, so that there is time to watch the progress.
        type: int
        default: 1
        minimum: 0
        maximum: 600
        updatable: true
