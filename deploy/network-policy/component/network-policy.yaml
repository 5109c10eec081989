apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lastop
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: lastop}
  policyTypes: [Ingress, Egress]
  ingress:
    # These three check their callers' credentials.
    - ports: [{port: broker}, {port: console}, {port: webhook}]
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {metrics: enabled}
  egress:
    # DNS and the API server, whose addresses some network plugins do not match by ipBlock.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 6443}]
    # Peers: anything but link-local addresses, where clouds serve a node's credentials.
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32"]}
