apiVersion: trainrender/v1
kind: RenderConfig
spec:
  paths: [jobs]
  outputDir: rendered
  lock: true
