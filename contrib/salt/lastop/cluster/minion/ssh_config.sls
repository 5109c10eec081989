{% from "lastop/action.jinja" import action, cluster, leader, outputs, work_directory %}

{% set hosts = (action["nodes"] + [leader]) | selectattr("minion", "in", outputs["host_keys"]) | list %}
{% set known_hosts = [] %}
{% for host in hosts %}
{% for key in outputs["host_keys"][host["minion"]].splitlines() %}
{% do known_hosts.append(host["name"] ~ " " ~ key) %}
{% endfor %}
{% endfor %}

{#- The host keys came over Salt, so no connection is trusted on first use. #}
{{ work_directory }}/ssh/known_hosts:
  file.managed:
    - contents: {{ known_hosts | join("\n") | yaml_dquote }}

{{ work_directory }}/ssh/config:
  file.managed:
    - contents: |
        User {{ cluster["ssh"]["user"] }}
        Port {{ cluster["ssh"]["port"] }}
        IdentityAgent {{ work_directory }}/ssh/agent
        IdentityFile {{ work_directory }}/ssh/key.pub
        IdentitiesOnly yes
        UserKnownHostsFile {{ work_directory }}/ssh/known_hosts
        StrictHostKeyChecking yes
        BatchMode yes
        ConnectTimeout 20
        ServerAliveInterval 20
        {%- for host in hosts %}
        Host {{ host["name"] }}
            HostName {{ host["address"] }}
            HostKeyAlias {{ host["name"] }}
        {%- endfor %}
