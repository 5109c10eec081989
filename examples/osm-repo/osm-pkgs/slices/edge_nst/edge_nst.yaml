nst:
  - id: edge_nst
    name: edge_nst
    SNSSAI-identifier:
      slice-service-type: eMBB
    quality-of-service:
      id: 1
    netslice-subnet:
      - id: edge
        description: The slice's own gateway and cache
        nsd-ref: edge_ns
        is-shared-nss: false
      - id: uplink
        description: A gateway that slices share
        nsd-ref: gateway_ns
        is-shared-nss: true
