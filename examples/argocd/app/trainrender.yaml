apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  # Argo CD shows stderr only when the command fails, so a warning would go unseen.
  strict: true
