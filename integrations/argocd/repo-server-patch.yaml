# A strategic-merge patch of Argo CD's repo-server. Build the image from the Dockerfile, and put its name here.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: trainrender
          image: registry.example.com/trainrender:0.3.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            # Without this Secret, MPI jobs need `sshKeys: external`.
            - name: TRAINRENDER_SSH_SEED
              valueFrom:
                secretKeyRef:
                  name: trainrender-ssh-seed
                  key: seed
                  optional: true
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            # Not the repo-server's own /tmp, which holds every other repository.
            - {name: trainrender-tmp, mountPath: /tmp}
      volumes:
        - name: trainrender-tmp
          emptyDir: {}
