{% from "lastop/action.jinja" import action, cluster %}

install HAProxy:
  pkg.installed:
    - name: haproxy
    - failhard: true

configure HAProxy:
  file.managed:
    - name: /etc/haproxy/haproxy.cfg
    - backup: minion
    - check_cmd: haproxy -c -f
    - failhard: true
    - contents: |
        # Written by lastop.
        global
            daemon
            user haproxy
            group haproxy

        listen kubernetes-api
            mode tcp
            bind :::{{ cluster["loadBalancer"]["port"] }} v4v6
            timeout connect 5s
            timeout client 1h
            timeout server 1h
            retries 3
            option redispatch 1
            default-server check inter 2s
        {%- for member in action["controlPlanes"] %}
            server {{ member["name"] }} {{ member["address"] }}:6443
        {%- endfor %}

run HAProxy:
  service.running:
    - name: haproxy
    - enable: true
    - reload: true
    - watch:
      - file: configure HAProxy
