- name: Make a database user
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/main.yml
  tasks:
    - lastop.bundle.asb_last_operation_description:
        description: "60%: creating the user"

    - name: Choose its password
      ansible.builtin.set_fact:
        password: "{{ new_password }}"
      no_log: true

    - ansible.builtin.import_tasks: tasks/psql.yml
      vars:
        script: bind
        inputs:
          BINDING_USER: "{{ binding_user }}"
          BINDING_PASSWORD: "{{ password }}"
          BINDING_GROUP: "{{ 'readers' if read_only else 'writers' }}"

    # The host is the Service's address, which works with or without cluster DNS.
    - name: Hand out its credentials
      lastop.bundle.asb_encode_binding:
        fields:
          type: postgresql
          host: "{{ server.host }}"
          port: 5432
          database: "{{ server.database }}"
          username: "{{ binding_user }}"
          password: "{{ password }}"
          uri: "postgresql://{{ binding_user }}:{{ password }}@{{ uri_host }}:5432/{{ server.database }}"
      vars:
        uri_host: "{{ '[%s]' % server.host if ':' in server.host else server.host }}"

    - lastop.bundle.asb_final_operation_description:
        description: "created the user"
