apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  paths: [jobs]
  outputDir: rendered
  lock: true
  sshKeys: external
