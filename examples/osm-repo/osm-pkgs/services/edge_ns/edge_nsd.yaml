nsd:
  nsd:
    - id: edge_ns
      name: edge_ns
      description: A gateway with a cache
      version: "1.0"
      vnfd-id: [gateway_vnf, cache_knf]
      virtual-link-desc:
        - {id: mgmt, mgmt-network: true}
      df:
        - id: default-df
          vnf-profile:
            - id: gateway
              vnfd-id: gateway_vnf
              virtual-link-connectivity:
                - virtual-link-profile-id: mgmt
                  constituent-cpd-id:
                    - {constituent-base-element-id: gateway, constituent-cpd-id: mgmt-ext}
            - id: cache
              vnfd-id: cache_knf
              virtual-link-connectivity:
                - virtual-link-profile-id: mgmt
                  constituent-cpd-id:
                    - {constituent-base-element-id: cache, constituent-cpd-id: mgmt-ext}
