{% from "lastop/action.jinja" import action, apply, management %}

{#- Either half locks the key out, so neither waits for the other to succeed. #}
{{ apply("stop the agent", management, "lastop.cluster.minion.stop_agent", failhard=false) }}
{{ apply("revoke the temporary key", action["minions"], "lastop.cluster.minion.revoke", failhard=false) }}
