# Runs sql/<script>.sql as the administrator. The script reads `inputs` from its environment, so
# no value becomes part of a command or of SQL text.
- name: Run {{ script }}.sql
  ansible.builtin.command:
    argv: [psql, --quiet, --set=ON_ERROR_STOP=1, --set=VERBOSITY=terse, "--file=sql/{{ script }}.sql"]
    chdir: "{{ playbook_dir }}"
  environment: "{{ connection_settings | combine(inputs) }}"
  vars:
    connection_settings:
      PGHOST: "{{ server.host }}"
      PGUSER: postgres
      PGPASSWORD: "{{ server.password }}"
      PGDATABASE: postgres
      PGCONNECT_TIMEOUT: 10
      PGOPTIONS: -c statement_timeout=0 -c search_path=pg_catalog
      DATABASE: "{{ server.database }}"
