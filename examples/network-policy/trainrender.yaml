apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  templates: templates
  sshKeys: external
