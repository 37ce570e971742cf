apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - runtime.yaml
  - job.yaml
configurations:
  - configurations.yaml
configMapGenerator:
  - name: settings
    literals:
      - EPOCHS=1
