PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test coverage e2e node-test bench lint snapshots

# The example's Secret holds a throwaway key, so a random one will do.
demo: .venv/.installed
	@$(BIN)/trainrender render --ssh-keys random examples/mpi

test: .venv/.installed
	$(BIN)/pytest -q --numprocesses auto

coverage: .venv/.installed
	$(BIN)/pytest -q --numprocesses auto --cov

e2e: .venv/.installed
	$(BIN)/pytest -q tests/e2e

node-test: .venv/.installed
	$(if $(TRAINRENDER_JOBSET),,$(error TRAINRENDER_JOBSET names no JobSet manager; see docs/development/testing.md))
	bash .ci/install node
	TRAINRENDER_REQUIRE_TOOLS=1 $(BIN)/pytest -q tests/node

bench: .venv/.installed
	$(BIN)/python -m benchmarks.run

snapshots: .venv/.installed
	$(BIN)/pytest -q tests/test_snapshots.py --snapshot-update

lint: .venv/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	@echo "Setting up .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[test]' >&2
	@$(BIN)/python -m compileall -q generator
	@touch $@

.venv/.linters: .venv/.installed
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[lint]' >&2
	@touch $@
