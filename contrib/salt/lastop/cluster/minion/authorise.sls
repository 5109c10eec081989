{% from "lastop/action.jinja" import action, cluster, outputs, shell %}

{% set ssh = cluster["ssh"] %}
{#- By the node's own clock, and in its own zone: sshd reads UTC only from OpenSSH 9.1 on. #}
{% set expiry = salt["cmd.run"](["date", "-d", "+%d seconds" % action["keyLifetime"], "+%Y%m%d%H%M%S %z"]).split() %}

authorise the key:
  ssh_auth.present:
    - name: {{ outputs["ssh_key"][cluster["managementNode"]] | json }}
    - enc: ssh-ed25519
    - user: {{ ssh["user"] | json }}
    - comment: lastop-{{ action["id"] }}
    - options: [restrict, 'expiry-time="{{ expiry[0] }}"']
    - failhard: true

{% if ssh.get("sudo") %}
allow sudo:
  file.managed:
    - name: /etc/sudoers.d/lastop-{{ action["id"] }}
    - mode: "0440"
    - contents: '"{{ ssh["user"] }}" ALL=(root) NOTAFTER={{ expiry | join }} NOPASSWD: ALL'
    - check_cmd: visudo -c -f
    - failhard: true
{% endif %}

{% call shell("output") %}
cut -d ' ' -f 1,2 /etc/ssh/ssh_host_*_key.pub
{% endcall %}
