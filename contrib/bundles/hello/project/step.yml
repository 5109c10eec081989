- name: Report "{{ step }}"
  lastop.bundle.asb_last_operation_description:
    description: "{{ step }}"

- name: Leave time to read it
  ansible.builtin.wait_for:
    timeout: "{{ step_seconds }}"
  when: step_seconds | int > 0
