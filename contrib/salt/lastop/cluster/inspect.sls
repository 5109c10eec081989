inspect the cluster:
  lastop_cluster.inspected
