# With no `discover`, an Application selects the plugin by name, which also saves a transfer of the repository.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: trainrender
spec:
  generate:
    command: [trainrender, argocd]
  parameters:
    static:
      - name: runtimes
        tooltip: Files or folders of runtimes, relative to the app and within the repository
        collectionType: array
      - name: templates
        tooltip: A folder of Jinja templates, relative to the app and within the repository
      - name: values
        tooltip: Values for the templates
        collectionType: map
      - name: sshKeys
        tooltip: auto, derived, random or external
      - name: strict
        tooltip: Whether warnings are errors
        itemType: boolean
