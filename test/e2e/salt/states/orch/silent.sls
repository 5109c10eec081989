unanswered:
  salt.state:
    - tgt: m2
    - sls: minion.gated
    - concurrent: true
    - timeout: 1
    - pillar: {{ {"tag": pillar.tag, "gates": pillar.gates, "name": "late"} | json }}
