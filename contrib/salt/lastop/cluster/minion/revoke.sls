{% from "lastop/action.jinja" import action, cluster %}

{% set user = cluster["ssh"]["user"] %}

{#- The key is found by its comment: the step that made it may not have got to report it. #}
{% if salt["user.info"](user) %}
{% for key, entry in salt["ssh.auth_keys"](user).items() if entry["comment"] == "lastop-" ~ action["id"] %}
revoke key {{ loop.index }}:
  ssh_auth.absent:
    - name: {{ key | json }}
    - enc: ssh-ed25519
    - user: {{ user | json }}
{% endfor %}
{% endif %}

forbid sudo:
  file.absent:
    - name: /etc/sudoers.d/lastop-{{ action["id"] }}
