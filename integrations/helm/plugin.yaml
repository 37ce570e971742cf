# Install it with `helm plugin install` and this folder. trainrender must be on the PATH.
apiVersion: v1
type: postrenderer/v1
name: trainrender
version: 0.3.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: trainrender
      args: [helm]
