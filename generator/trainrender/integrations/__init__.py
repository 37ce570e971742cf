"""This package speaks to the tools that call us: kustomize and kpt through a ResourceList, and Argo CD."""
