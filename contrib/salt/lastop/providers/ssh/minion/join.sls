{% from "lastop/action.jinja" import shell %}
{% from "lastop/providers/ssh/ssh.jinja" import remote %}

{#- The token goes from one SSH connection into the other, and never over Salt. #}
{% call shell("kubeadm join") %}
{{ remote }}
[[ $ROLE == worker ]] || { echo "the ssh provider joins only workers" >&2; exit 1; }
command=$(on "$LEADER" kubeadm token create --ttl=15m --print-join-command)
printf '%s --node-name=%q\n' "$command" "$NODE" | on "$NODE" bash
{% endcall %}
