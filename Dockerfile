# One image for two uses: a KRM container function, and Argo CD's plugin sidecar, which overrides the entrypoint.
FROM registry.k8s.io/kustomize/kustomize:v5.8.1 AS kustomize

FROM python:3.13-slim
COPY --from=kustomize /app/kustomize /usr/local/bin/kustomize
COPY integrations/argocd/plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
RUN --mount=target=/src pip install --no-cache-dir /src
# Argo CD's user. KRM hosts run functions as nobody, which works too.
USER 999
ENTRYPOINT ["trainrender"]
