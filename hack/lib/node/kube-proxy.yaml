apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: /run/cluster/pki/kubeconfig}
mode: iptables
oomScoreAdj: 0

# Replies between pods on one bridge then pass through the node, even without br_netfilter.
iptables: {masqueradeAll: true}

# Zeros leave the host's connection tracking as it is.
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
