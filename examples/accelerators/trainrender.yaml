apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: trainrender
spec:
  accelerators:
    # This cluster's Neuron devices are trn1, which has two cores in each.
    aws.amazon.com/neuron: 2
