# An ops file for examples/osm-repo: copy it in, and OSM runs one edge_ns at the VIM account `lab`.
kind: NsInstance
name: edge
description: A gateway with a cache
nsdName: edge_ns
vimAccountName: lab
vnfName: cache
kdu:
  name: redis
  chartVersion: 20.6.2
  params:
    architecture: replication
    replica:
      replicaCount: 1
