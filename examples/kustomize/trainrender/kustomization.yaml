# One config for all overlays. Each lists this folder under `transformers:`, so it runs after their prefixes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - render.yaml
