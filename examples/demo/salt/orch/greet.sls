greet node1:
  salt.function:
    - name: test.echo
    - tgt: node1
    - arg: [{{ pillar.get("greeting", "Hello") | tojson }}]
