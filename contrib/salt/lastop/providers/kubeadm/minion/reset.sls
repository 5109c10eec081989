{% from "lastop/action.jinja" import settings, shell %}

{% call shell("kubeadm reset", RUNTIME=settings.get("criSocket", "")) %}
kubeadm reset --force ${RUNTIME:+"--cri-socket=$RUNTIME"}
{% endcall %}
