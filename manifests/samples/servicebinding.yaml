# A PostgreSQL server, and a user of it for the Deployment `web`.
apiVersion: lastop.dev/v1alpha1
kind: ServiceInstance
metadata:
  name: db
spec:
  offering: postgresql-apb
  plan: small
---
apiVersion: lastop.dev/v1alpha1
kind: ServiceBinding
metadata:
  name: web-db
spec:
  instanceRef: {name: db}
  workload: {apiVersion: apps/v1, kind: Deployment, name: web}
  env:
    - {name: DATABASE_URL, key: uri}
  rotation: {maxAge: 720h}
