{% from "lastop/action.jinja" import shell %}

{#- A key pair for one delivery. Receiving it deletes the private half. #}
{% call shell("output") %}
install -d -m 700 "$WORK/sealed"
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=lastop -keyout "$WORK/sealed/key"
{% endcall %}
