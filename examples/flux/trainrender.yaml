apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  paths: [jobs]
  outputDir: rendered
  namespace: ml # for a job that names none, which Flux would refuse
  lock: true
  sshKeys: external
