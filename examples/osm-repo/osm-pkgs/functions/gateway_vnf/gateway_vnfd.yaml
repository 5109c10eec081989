vnfd:
  id: gateway_vnf
  product-name: gateway_vnf
  description: One virtual machine that runs nginx
  version: "1.0"
  mgmt-cp: mgmt-ext
  ext-cpd:
    - id: mgmt-ext
      int-cpd: {vdu-id: proxy, cpd: eth0-int}
  vdu:
    - id: proxy
      name: proxy
      cloud-init-file: proxy.cfg
      sw-image-desc: debian
      virtual-compute-desc: small
      virtual-storage-desc: [root]
      int-cpd:
        - id: eth0-int
          virtual-network-interface-requirement:
            - name: eth0
              virtual-interface: {type: PARAVIRT}
  sw-image-desc:
    - {id: debian, name: debian-12, image: debian-12}
  virtual-compute-desc:
    - id: small
      virtual-cpu: {num-virtual-cpu: 1}
      virtual-memory: {size: 1.0}
  virtual-storage-desc:
    - {id: root, size-of-storage: 10}
  df:
    - id: default-df
      vdu-profile:
        - {id: proxy, min-number-of-instances: 1}
      instantiation-level:
        - id: default
          vdu-level:
            - {vdu-id: proxy, number-of-instances: 1}
