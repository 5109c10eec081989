- name: Deploy the hello server
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/main.yml
  tasks:
    - ansible.builtin.import_tasks: step.yml
      vars:
        step: "20%: storing the message"

    - name: Store the message and the password
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Secret
          metadata:
            name: "{{ app }}"
            namespace: "{{ namespace }}"
            labels: "{{ labels }}"
          data:
            message: "{{ message | b64encode }}"
            password: "{{ password | b64encode }}"
      no_log: true
      register: settings

    - ansible.builtin.import_tasks: step.yml
      vars:
        step: "40%: creating the service"

    - name: Create the Service
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Service
          metadata:
            name: "{{ app }}"
            namespace: "{{ namespace }}"
            labels: "{{ labels }}"
          spec:
            selector: "{{ labels }}"
            ports:
              - name: http
                port: 80
                targetPort: http

    - ansible.builtin.import_tasks: step.yml
      vars:
        step: "60%: creating the deployment"

    # The server is in this bundle's own image, so there is nothing more to pull.
    - name: Find this bundle's image
      kubernetes.core.k8s_info:
        kind: Pod
        name: "{{ lookup('env', 'POD_NAME') }}"
        namespace: "{{ lookup('env', 'POD_NAMESPACE') }}"
      register: bundle_pod

    - name: Create the Deployment
      kubernetes.core.k8s:
        template: deployment.yml.j2

    - ansible.builtin.import_tasks: step.yml
      vars:
        step: "80%: waiting for the server"

    - name: Wait for the server
      kubernetes.core.k8s_info:
        api_version: apps/v1
        kind: Deployment
        name: "{{ app }}"
        namespace: "{{ namespace }}"
        wait: true
        wait_sleep: 1
        wait_timeout: 300

    - name: Report the outcome
      lastop.bundle.asb_final_operation_description:
        description: "serving at http://{{ app }}.{{ namespace }}.svc"
