{% from "lastop/providers/ssh/ssh.jinja" import manage %}

{{ manage("remove") }}
