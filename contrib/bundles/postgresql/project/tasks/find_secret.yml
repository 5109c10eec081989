- name: Look for the administrator's Secret
  kubernetes.core.k8s_info:
    kind: Secret
    name: "{{ app }}"
    namespace: "{{ namespace }}"
  no_log: true
  register: admin
