- name: Drop a database user
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/main.yml
  tasks:
    - lastop.bundle.asb_last_operation_description:
        description: "60%: dropping the user"

    - block:
        - ansible.builtin.import_tasks: tasks/psql.yml
          vars:
            script: unbind
            inputs:
              BINDING_USER: "{{ binding_user }}"

        - lastop.bundle.asb_final_operation_description:
            description: "dropped the user"

      # When a namespace is deleted, its server may go before its bindings, and a bundle gets no
      # rights there.
      rescue:
        - name: See whether the server still exists
          kubernetes.core.k8s_info:
            kind: Service
            name: "{{ app }}"
            namespace: "{{ namespace }}"
          register: service
          failed_when: "service is failed and 'Reason: Forbidden' not in service.msg"

        - name: Drop the user
          ansible.builtin.fail:
            msg: "{{ ansible_failed_result.stderr | default(ansible_failed_result.msg) }}"
          when: service.resources | default([]) | length > 0

        - lastop.bundle.asb_final_operation_description:
            description: "the user went with its server"
