{% from "lastop/action.jinja" import shell %}

{#- If the agent has expired, its process id may be another program's by now. #}
{% call shell("stop the agent") %}
pid=$(cat "$WORK/ssh/agent.pid" 2>/dev/null) || true
if [[ $pid ]] && grep -qsF "$WORK/ssh/agent" "/proc/$pid/cmdline"; then
  kill "$pid"
fi
rm -rf "$WORK"
{% endcall %}
