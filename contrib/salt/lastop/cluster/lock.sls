{% from "lastop/action.jinja" import action, apply %}

{{ apply("hold the locked packages", action["minions"], "lastop.cluster.minion.lock") }}
