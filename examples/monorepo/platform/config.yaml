# The platform team owns this folder. With the lock on, an edit here reaches only new and changed jobs.
apiVersion: trainrender/v1
kind: RenderConfig
metadata:
  name: platform
spec:
  lock: true
  strict: true
  sshKeys: external
  runtimes: [runtimes]
  templates: [templates]
  values:
    interface: eth0
