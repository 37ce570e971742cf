# The jobs in passing/ keep all six rules. Each job in failing/ breaks the rule of its name:
#   trainrender validate failing --config trainrender.yaml
apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  paths: [passing]
  rules: [rules]
  values:
    registry: registry.example.com
    maxGpus: 64
    maxMemoryPerGpu: 256Gi
