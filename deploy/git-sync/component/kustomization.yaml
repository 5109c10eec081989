# lastop with a git-sync sidecar. Set --repo and --ref below, and the namespace that may read the
# checkout in --source-root. Its OsmRepository then has `source: {directory: {path: /git/current}}`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: {kind: Deployment, name: lastop}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --source-root=default=/git
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: git, mountPath: /git, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: git, emptyDir: {}}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: git-sync-tmp, emptyDir: {}}
      - op: add
        path: /spec/template/spec/containers/-
        value:
          name: git-sync
          image: registry.k8s.io/git-sync/git-sync:v4.4.2
          args:
            - --repo=https://git.example/telco/edge.git
            - --ref=main
            - --root=/git
            - --link=current
            - --period=10s
            # An unreachable git server must not take the operator's pod out of service.
            - --max-failures=-1
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: git, mountPath: /git}
            - {name: git-sync-tmp, mountPath: /tmp}
