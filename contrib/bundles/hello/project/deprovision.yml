- name: Remove the hello server
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/main.yml
  tasks:
    - ansible.builtin.import_tasks: step.yml
      vars:
        step: "50%: removing the server"

    - name: Delete what provision made
      kubernetes.core.k8s:
        state: absent
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        name: "{{ app }}"
        namespace: "{{ namespace }}"
      loop:
        - {api_version: apps/v1, kind: Deployment}
        - {api_version: v1, kind: Service}
        - {api_version: v1, kind: Secret}
      register: removal
      # A bundle gets no rights in a namespace that is being deleted, and needs none: its contents go.
      failed_when: removal is failed and removal.reason | default('') != 'Forbidden'

    - name: Report the outcome
      lastop.bundle.asb_final_operation_description:
        description: >-
          {{ 'left ' ~ app ~ ' to be deleted with its namespace' if forbidden else 'removed ' ~ app }}
      vars:
        forbidden: "{{ removal.results | selectattr('reason', 'defined') | list }}"
