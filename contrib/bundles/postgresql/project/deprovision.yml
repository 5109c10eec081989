- name: Remove PostgreSQL and its data
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/main.yml
  tasks:
    - lastop.bundle.asb_last_operation_description:
        description: "60%: removing the server"

    - name: Delete what provision made
      kubernetes.core.k8s:
        state: absent
        namespace: "{{ namespace }}"
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: "{{ app }}"}}
          - {apiVersion: v1, kind: Service, metadata: {name: "{{ app }}"}}
          - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: "{{ app }}"}}
          - {apiVersion: v1, kind: Secret, metadata: {name: "{{ app }}"}}
      register: removal
      # A bundle gets no rights in a namespace that is being deleted, and needs none: its contents go.
      failed_when: removal is failed and removal.reason | default('') != 'Forbidden'

    - lastop.bundle.asb_final_operation_description:
        description: >-
          {{ 'left ' ~ app ~ ' to be deleted with its namespace' if removal.reason is defined
          else 'removed ' ~ app }}
