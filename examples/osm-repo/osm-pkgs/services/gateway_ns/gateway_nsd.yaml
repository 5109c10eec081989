nsd:
  nsd:
    - id: gateway_ns
      name: gateway_ns
      description: A gateway on its own
      version: "1.0"
      vnfd-id: [gateway_vnf]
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
