{% for step in ["drain", "patch", "verify"] %}
{{ step }} node1:
  salt.function:
    - name: test.sleep
    - tgt: node1
    - arg: [2]
{% endfor %}
