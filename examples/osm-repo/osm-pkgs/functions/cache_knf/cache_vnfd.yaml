vnfd:
  id: cache_knf
  product-name: cache_knf
  description: Redis, from a Helm chart
  version: "1.0"
  mgmt-cp: mgmt-ext
  ext-cpd:
    - id: mgmt-ext
      k8s-cluster-net: mgmt
  k8s-cluster:
    nets:
      - id: mgmt
  kdu:
    - name: redis
      helm-chart: bitnami/redis
  df:
    - id: default-df
