apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  # The package is committed, so it holds no key. Make the Secret with `trainrender ssh-secret`.
  sshKeys: external
