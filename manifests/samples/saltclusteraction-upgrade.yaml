apiVersion: lastop.dev/v1alpha1
kind: SaltClusterAction
metadata: {name: preview-1-34}
spec:
  clusterRef: {name: edge}
  type: UpgradeNode
  version: 1.34.3
  preview: true
