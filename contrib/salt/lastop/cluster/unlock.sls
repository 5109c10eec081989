{% from "lastop/action.jinja" import action, apply %}

{{ apply("release the locked packages", action["minions"], "lastop.cluster.minion.unlock") }}
