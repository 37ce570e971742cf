# One image for two uses: a KRM container function, and Argo CD's plugin sidecar, which overrides the entrypoint.

# kustomize's own image is built for amd64 alone. Go builds it for this architecture, and checks the modules' sums.
FROM golang:1.25 AS kustomize
RUN CGO_ENABLED=0 go install sigs.k8s.io/kustomize/kustomize/v5@v5.8.1

FROM python:3.13-slim
COPY --from=kustomize /go/bin/kustomize /usr/local/bin/kustomize
COPY integrations/argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
RUN --mount=target=/src pip install --no-cache-dir --constraint /src/constraints.txt /src
# Argo CD's user. KRM hosts run functions as nobody, which works too.
USER 999
ENTRYPOINT ["trainrender"]
