# Parameters arrive as extra variables, which outrank these defaults.
database: app
storage_gb: 0
statement_timeout: 0
read_only: false

plans:
  small: {connections: 20, work_mem: 4MB}
  large: {connections: 90, work_mem: 16MB}

# An id is the same in every action, so deprovision and unbind find what was made under it.
app: "postgresql-{{ (_apb_service_instance_id | hash('sha256'))[:8] }}"
binding_user: "user_{{ (_apb_service_binding_id | hash('sha256'))[:16] }}"
labels:
  app.kubernetes.io/name: postgresql
  app.kubernetes.io/instance: "{{ app }}"

new_password: "{{ lookup('password', '/dev/null', length=32, chars=['ascii_letters', 'digits']) }}"

# Provision and update set `server` themselves.
server: "{{ _apb_provision_creds }}"
