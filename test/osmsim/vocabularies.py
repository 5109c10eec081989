"""The keys that OSM's information model allows, in the notation of model.py.

Parts that packages commonly use are spelt out. Rare ones are known by name and take any content.
"""

from .model import vocabulary

_PAIRS = "[key](key value)"
_ABOUT = "id name short-name vendor description version"
_PROVIDER_NETWORK = "provider-network(physical-network segmentation_id:int)"
_LINK = f"type=ELAN|ELINE|L3 root-bandwidth:long leaf-bandwidth:long {_PROVIDER_NETWORK}"
_QUOTA = "(limit:long reserve:long shares:long)"
_PAGE_SIZE = "mempage-size=LARGE|SMALL|SIZE_2MB|SIZE_1GB|PREFER_LARGE"
_BOOT = "cloud-init cloud-init-file supplemental-boot-data(boot-data-drive:bool) pdu-type"
_VIRTUAL_INTERFACE = "virtual-interface(type vpci bandwidth:long)"
_JUJU = "juju(charm proxy:bool cloud=lxd|k8s)"
_STEP = """[seq](seq:long name execution-environment-ref user-defined-script
    parameter[name](name data-type value))"""
_CONFIGURATION = f"""
    {_JUJU} script(script-type) metrics[name]() relation[name]() blacklist-config-primitive*
    config-access(ssh-access(required:bool default-user))
    execution-environment-list[id](id {_JUJU} helm-chart helm-version=v2|v3 metric-service
        connection-point-ref external-connection-point-ref)
    initial-config-primitive{_STEP} terminate-config-primitive{_STEP}
    config-primitive[name](name execution-environment-ref execution-environment-primitive
        user-defined-script parameter[name](name data-type default-value parameter-pool
            mandatory:bool read-only:bool hidden:bool))"""
_SCALING = """
    scaling-config-action[trigger](trigger vnf-config-primitive-name-ref)
    scaling-policy[name](name enabled:bool scaling-type=manual|automatic threshold-time:int
        cooldown-time:int scale-in-operation-type scale-out-operation-type
        scaling-criteria[name](name vnf-monitoring-param-ref
            scale-in-threshold:dec scale-in-relational-operation
            scale-out-threshold:dec scale-out-relational-operation))"""
_CLUSTER = "version* cni*=calico|flannel|multus"

_INSTANCES = "min-number-of-instances:int max-number-of-instances:int"
_AFFINITY = """affinity-or-anti-affinity-group[id](id)
    local-affinity-or-anti-affinity-rule[affinity-type,affinity-scope]()"""
_AFFINITY_GROUPS = "affinity-or-anti-affinity-group[id](id type=affinity|anti-affinity scope)"
_METRIC = "[id](id name performance-metric collection-period:long)"
_CONNECTIVITY = "connectivity-type(layer-protocol* flow-pattern=line|tree|mesh)"
_PORT = """id description role layer-protocol* protocol[associated-layer-protocol]()
    int-virtual-link-desc trunk-mode:bool nicio-requirements security-group-rule-id
    port-security-enabled:bool port-security-disable-strategy=full|allow-address-pairs"""
_NIC = f"name description support-mandatory:bool network-interface-requirements{_PAIRS}"
_PROTOCOL_DATA = """virtual-link-protocol-data(associated-layer-protocol
    l2-protocol-data(name network-type mtu:int vlan-transparent:bool)
    l3-protocol-data(name description cidr gateway-ip ip-version ip-allocation-pools*
        dhcp-enabled:bool ipv6-address-mode security-group))"""

SOL006_VNFD = vocabulary(f"""
    id description version provider product-name software-version mgmt-cp
    product-info-name product-info-description vnfm-info*
    localization-language default-localization-language

    kdu[name](name description helm-chart helm-version=v2|v3 juju-bundle
        service[name](name external-connection-point-ref))
    k8s-cluster({_CLUSTER} nets[id](id))

    vdu[id](id name description {_BOOT} boot-data boot-order[key]()
        sw-image-desc alternative-sw-image-desc* virtual-compute-desc virtual-storage-desc*
        monitoring-parameter{_METRIC} alarm[alarm-id]()
        nfvi-constraint* configurable-properties{_PAIRS}
        int-cpd[id]({_PORT} order*:int bitrate-requirement:long
            virtual-network-interface-requirement[name]({_NIC} position:int ip-address
                mac-address {_VIRTUAL_INTERFACE} vif-quota{_QUOTA})))
    sw-image-desc[id](id name image version vim-type checksum(algorithm hash) size:long
        container-format disk-format min-disk:long min-ram:dec operating-system
        supported-virtualization-environment*)
    virtual-compute-desc[id](id compute-requirements logical-node[id]()
        request-additional-capability[name]()
        virtual-cpu(num-virtual-cpu:int cpu-architecture clock:int oversubscription-policy
            pinning(policy thread-policy rule{_PAIRS}) cpu-quota{_QUOTA}
            vdu-cpu-requirements{_PAIRS})
        virtual-memory(size:dec {_PAGE_SIZE} numa-enabled:bool numa-node-policy()
            over-subscription-policy mem-quota{_QUOTA} vdu-mem-requirements{_PAIRS}))
    virtual-storage-desc[id](id description size-of-storage:long type-of-storage sw-image-desc
        device-bus rdma-enabled:bool disk-io-quota{_QUOTA} vdu-storage-requirements[key]())

    ext-cpd[id]({_PORT} k8s-cluster-net int-cpd(vdu-id cpd)
        virtual-network-interface-requirement[name]({_NIC}))
    int-virtual-link-desc[id](id description flavour[id]() test-access* {_CONNECTIVITY}
        {_PROVIDER_NETWORK} monitoring-parameters{_METRIC})

    df[id](id description default-instantiation-level supported-operation* {_AFFINITY_GROUPS}
        vdu-profile[id](id {_INSTANCES} {_AFFINITY})
        kdu-resource-profile[id](id kdu-name resource-name {_INSTANCES})
        virtual-link-profile[id,flavour](id flavour {_AFFINITY} {_PROTOCOL_DATA}
            min-bit-rate-requirements() max-bit-rate-requirements())
        instantiation-level[id](id description scaling-info[scaling-aspect-id]()
            vdu-level[vdu-id](vdu-id number-of-instances:int))
        scaling-aspect[id](id name description max-scale-level:int {_SCALING}
            aspect-delta-details(step-deltas deltas[id](id virtual-link-bit-rate-delta[id]()
                vdu-delta[id](id number-of-instances:int)
                kdu-resource-delta[id](id number-of-instances:int))))
        healing-aspect[id](id healing-policy[vdu-id]())
        monitoring-parameter{_METRIC} exporters-endpoints() indicator[id]()
        supported-vnf-interfaces[name]()
        lcm-operations-configuration(
            operate-vnf-op-config(day1-2[id](id {_CONFIGURATION}) parameter{_PAIRS}
                min-graceful-stop-timeout:int max-recommended-graceful-stop-timeout:int)
            instantiate-vnf-op-config() terminate-vnf-op-config() heal-vnf-op-config()
            scale-vnf-op-config() scale-vnf-to-level-op-config()
            change-vnf-flavour-op-config() change-ext-vnf-connectivity-op-config()))

    security-group-rule[id]() vip[name]() indicator[id]() element-group[id]() auto-scale*
    lifecycle-management-script[id]() configurable-properties() modifiable-attributes()
""")

_SIGNED = "signature algorithm certificate"

SOL006_NSD = vocabulary(f"""
    id name description version designer invariant-id {_SIGNED}
    vnfd-id* pnfd-id* nested-nsd-id* ns-configuration({_CONFIGURATION})
    virtual-link-desc[id](id description mgmt-network:bool vim-network-name {_PROVIDER_NETWORK}
        {_CONNECTIVITY} df[id]() test-access {_SIGNED})
    df[id](id flavour-key default-instantiation-level {_AFFINITY_GROUPS}
        vnf-profile[id](id vnfd-id flavour-id instantiation-level {_INSTANCES} {_AFFINITY}
            virtual-link-connectivity[virtual-link-profile-id](virtual-link-profile-id
                constituent-cpd-id[constituent-base-element-id,constituent-cpd-id](
                    constituent-base-element-id constituent-cpd-id ip-address*)))
        virtual-link-profile[id](id virtual-link-desc-id flavour-id {_AFFINITY} {_PROTOCOL_DATA}
            min-bitrate-requirements() max-bitrate-requirements())
        ns-profile[id]() pnf-profile[id]() ns-instantiation-level[id]() scaling-aspect[id]()
        dependencies[id]() monitored-info[id]())
    sapd[id]() vnffgd[id]() autoscale-rule* lifecycle-management-script[event]()
""")

_OLD_PORT = "name id short-name type=VPORT port-security-enabled:bool internal-vld-ref"
_IP_PROFILES = "ip-profiles[name](name description ip-profile-params())"

LEGACY_VNFD = vocabulary(f"""
    {_ABOUT} logo operational-status vnf-configuration({_CONFIGURATION})
    mgmt-interface(cp vdu-id ip-address port:int dashboard-params())
    connection-point[name]({_OLD_PORT})

    kdu[name](name description helm-chart juju-bundle kdu-configuration({_CONFIGURATION})
        service[name](name mgmt-service:bool external-connection-point-ref))
    k8s-cluster({_CLUSTER} nets[id](id external-connection-point-ref))

    vdu[id](id name description count:long {_BOOT} mgmt-vpci
        image image-checksum alternative-images[vim-type](vim-type image image-checksum)
        vm-flavor(vcpu-count:int memory-mb:long storage-gb:long)
        guest-epa() host-epa() vswitch-epa() hypervisor-epa() volumes[name]() alarm[alarm-id]()
        vdu-configuration({_CONFIGURATION}) monitoring-param[id](id nfvi-metric interface-name-ref)
        internal-connection-point[id]({_OLD_PORT})
        interface[name](name type=INTERNAL|EXTERNAL position:int mgmt-interface:bool mac-address
            {_VIRTUAL_INTERFACE} internal-connection-point-ref external-connection-point-ref))
    internal-vld[id](id name short-name description {_LINK} vim-network-name ip-profile-ref
        internal-connection-point[id-ref](id-ref ip-address))
    {_IP_PROFILES}

    scaling-group-descriptor[name](name min-instance-count:int max-instance-count:int
        vdu[vdu-id-ref](vdu-id-ref count:int) {_SCALING})
    monitoring-param[id]() http-endpoint[path]() placement-groups[name]()
    vdu-dependency[vdu-source-ref]() service-function-chain service-function-type
""")

LEGACY_NSD = vocabulary(f"""
    {_ABOUT} logo ns-configuration({_CONFIGURATION}) {_IP_PROFILES}
    constituent-vnfd[member-vnf-index](member-vnf-index vnfd-id-ref start-by-default:bool)
    vld[id]({_ABOUT} {_LINK} mgmt-network:bool vim-network-name ip-profile-ref
        vnfd-connection-point-ref[member-vnf-index-ref,vnfd-connection-point-ref](
            member-vnf-index-ref vnfd-connection-point-ref vnfd-id-ref ip-address))
    connection-point[name]() vnffgd[id]() scaling-group-descriptor[name]() monitoring-param[id]()
    placement-groups[name]() vnf-dependency[vnf-source-ref]() key-pair[name]() user[name]()
    input-parameter-xpath[xpath]() parameter-pool[name]()
""")

NST = vocabulary(f"""
    id name SNSSAI-identifier(slice-service-type=eMBB|URLLC|mMTC slice-differentiator)
    quality-of-service(id:int resource-type priority-level:int packet-delay-budget:int
        packet-error-rate:int default-max-data-burst:int)
    netslice-subnet[id](id description nsd-ref is-shared-nss:bool instantiation-parameters())
    netslice-vld[id]({_ABOUT} {_LINK} mgmt-network:bool
        nss-connection-point-ref[nss-ref,nsd-connection-point-ref](
            nss-ref nsd-connection-point-ref ip-address))
    netslice-connection-point[name]() netslicefgd[id]()
""")
