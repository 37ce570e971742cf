# Fails the build if a JobSet was renamed after it was rendered. List it last, in the topmost overlay.
apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: validate
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: trainrender
        args: [validate]
