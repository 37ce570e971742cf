# Fails the build if a JobSet was renamed after it was rendered.
apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: validate
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: trainrender
        args: [validate]
