{% from "lastop/action.jinja" import apply, cluster %}

{{ apply("configure the load balancer", [cluster["loadBalancer"]["minion"]], "lastop.cluster.minion.haproxy") }}
