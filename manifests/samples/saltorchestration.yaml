apiVersion: lastop.dev/v1alpha1
kind: SaltOrchestration
metadata:
  name: deploy-1-4-2
spec:
  masterRef: {name: salt}
  timeout: 1h
  pillar: {version: 1.4.2}
  steps:
    - {name: lock, mods: [orch.lock]}
    - {name: deploy, mods: [orch.deploy]}
  finally:
    - {name: unlock, mods: [orch.unlock]}
