{%- for name, target in [("prepare", "*"), ("update-m1", "m1"), ("update-m2", "m2")] %}
{{ name }}:
  salt.state:
    - tgt: "{{ target }}"
    - sls: minion.gated
    - concurrent: true
    - timeout: 600
    - pillar: {{ {"tag": pillar.tag, "gates": pillar.gates, "name": name} | json }}
{%- endfor %}
