apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: render
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: trainrender
spec:
  sshKeys: external
