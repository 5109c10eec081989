- name: Apply the new parameters
  ansible.builtin.import_playbook: provision.yml
