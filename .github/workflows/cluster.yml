# Trains the CPU examples on a kind cluster, under the released JobSet.
name: cluster
on:
  workflow_dispatch:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  train:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install --constraint constraints.txt .
      - name: Make room for the torch image
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: helm/kind-action@v1
      - name: Install JobSet
        run: |
          kubectl apply --server-side --filename https://github.com/kubernetes-sigs/jobset/releases/download/v0.12.0/manifests.yaml
          kubectl --namespace jobset-system wait deployment --all --for condition=Available --timeout 5m
      - name: Train
        shell: bash
        run: |
          kubectl create namespace ml
          TRAINRENDER_SSH_SEED=$(openssl rand -hex 32) trainrender render --strict --namespace ml examples/cpu examples/mpi |
            kubectl apply --server-side --filename -
          # terminalState is set on failure too, so that a failed job doesn't wait out the limit.
          kubectl --namespace ml wait jobset --all --for jsonpath='{.status.terminalState}' --timeout 30m
          kubectl --namespace ml wait jobset --all --for condition=Completed --timeout 1s
          kubectl --namespace ml logs job/line-node-0 | grep '2 nodes found the slope 3.0'
          test "$(kubectl --namespace ml logs job/allreduce-launcher-0 | grep '^allreduce-.*-0-' | sort --unique | wc --lines)" = 3
      - name: Show what happened
        if: failure()
        run: |
          kubectl --namespace ml describe jobsets,pods
          kubectl --namespace ml logs --selector jobset.sigs.k8s.io/jobset-name --prefix --tail 100
