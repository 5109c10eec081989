{% from "lastop/action.jinja" import action, shell %}

{#- A retry of the after hook may find an earlier key still there. #}
include:
  - .stop_agent

{#- The private key is a file only until the agent has it, and the agent ends by itself. #}
{% call shell("output", LIFETIME=action["keyLifetime"]) %}
install -d -m 700 "$WORK/ssh"
cd "$WORK/ssh"
trap 'rm -f key' EXIT
export SSH_AUTH_SOCK=$PWD/agent

setsid timeout "$LIFETIME" ssh-agent -D -a "$SSH_AUTH_SOCK" </dev/null &>/dev/null &
echo $! >agent.pid
ssh-keygen -q -t ed25519 -N '' -C '' -f key </dev/null
for _ in {1..100}; do [[ -S agent ]] || sleep 0.1; done
ssh-add -q key
cut -d ' ' -f 2 key.pub
{% endcall %}
