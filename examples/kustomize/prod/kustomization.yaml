apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: prod
nameSuffix: -v2
resources:
  - ../base
images:
  - name: example.com/train
    newTag: "2.0"
patches:
  # A JSON patch: on these kinds, a strategic merge replaces whole lists.
  - target: {kind: TrainJob}
    patch: |
      - {op: replace, path: /spec/trainer/numNodes, value: 4}
transformers:
  - ../trainrender
  - validate.yaml
