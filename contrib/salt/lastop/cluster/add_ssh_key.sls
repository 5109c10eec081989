{% from "lastop/action.jinja" import action, apply, leader, management %}

{% set minions = (action["minions"] + [leader["minion"]]) | unique | list %}

{{ apply("make the temporary key", management, "lastop.cluster.minion.start_agent", output="ssh_key") }}
{{ apply("authorise the temporary key", minions, "lastop.cluster.minion.authorise", output="host_keys") }}
{{ apply("trust the nodes' host keys", management, "lastop.cluster.minion.ssh_config") }}
