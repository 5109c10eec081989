{% from "lastop/action.jinja" import cluster %}
{% from "lastop/providers/ssh/ssh.jinja" import manage %}

{% if "ssh" in cluster %}
{{ manage("connect") }}
{% else %}
the ssh provider needs spec.ssh in the SaltCluster:
  test.fail_without_changes
{% endif %}
