migrate:
  cmd.run:
    - name: echo "table is locked" >&2; exit 3
