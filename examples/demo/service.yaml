apiVersion: lastop.dev/v1alpha1
kind: ServiceInstance
metadata: {name: web}
spec:
  offering: hello-apb
  parameters: {message: Hello from the demo}
