# A bundle in a private registry. Its definition is read from the image's label.
apiVersion: lastop.dev/v1alpha1
kind: ServiceBundle
metadata:
  name: rds
spec:
  image: registry.example/bundles/rds-apb:1
  pullSecretRef: {namespace: lastop-system, name: registry-login}
  planLimits:
    - plans: [production]
      namespaceSelector:
        matchLabels: {tier: production}
  fixedParameters:
    - secretRef: {namespace: lastop-system, name: aws-key}
