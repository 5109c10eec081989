{% from "lastop/action.jinja" import action, cluster %}

{% set minor = action["version"].rsplit(".", 1)[0] %}
{% set pattern = cluster.get("packageRepository", "https://pkgs.k8s.io/core:/stable:/v{minor}") %}
{% set url = pattern.replace("{minor}", minor).rstrip("/") %}

{#- The names are those of Kubernetes' own instructions, so an existing entry is replaced. #}
{% if grains["os_family"] == "Debian" %}
trust the package repository:
  file.managed:
    - name: /etc/apt/keyrings/kubernetes.asc
    - source: {{ (url ~ "/deb/Release.key") | json }}
    - skip_verify: true
    - makedirs: true
    - mode: "0644"
    - failhard: true

switch the package repository:
  file.managed:
    - name: /etc/apt/sources.list.d/kubernetes.list
    - contents: {{ ("deb [signed-by=/etc/apt/keyrings/kubernetes.asc] " ~ url ~ "/deb/ /") | json }}
    - failhard: true
{% else %}
switch the package repository:
  pkgrepo.managed:
    - name: kubernetes
    - humanname: Kubernetes
    - baseurl: {{ (url ~ "/rpm/") | json }}
    - gpgcheck: 1
    - gpgkey: {{ (url ~ "/rpm/repodata/repomd.xml.key") | json }}
    {%- if grains["os_family"] == "Suse" %}
    - gpgautoimport: true
    {%- else %}
    - exclude: ""
    {%- endif %}
    - failhard: true
{% endif %}
