# kubectl create secret generic salt --from-literal=username=lastop --from-file=password --from-file=ca.crt
apiVersion: lastop.dev/v1alpha1
kind: SaltMaster
metadata:
  name: salt
spec:
  url: https://salt.example:8000
  eauth: pam
  secretRef: {name: salt}
