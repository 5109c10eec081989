- ansible.builtin.import_tasks: psql.yml
  vars:
    script: configure
    inputs:
      CONNECTIONS: "{{ plans[_apb_plan_id].connections }}"
      WORK_MEM: "{{ plans[_apb_plan_id].work_mem }}"
      STATEMENT_TIMEOUT: "{{ statement_timeout }}s"
