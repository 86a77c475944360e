PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ENVIRONMENTS := current crewai vendors
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: model console demo test test-cluster lint format bench lock environments agents

demo: $(VENV)/installed
	@$(BIN)/tachograph demo

test: $(VENV)/ready
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

# The tests of a fleet. Those on a real cluster skip without clickhouse-server, which .ci/run installs.
test-cluster: $(VENV)/ready
	$(BIN)/pytest tests/fleet $(ARGS)

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: $(VENV)/ready
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(VENV)/ready
	@for script in $(filter-out bench/harness.py,$(wildcard bench/*.py)); do echo "== $$script"; $(BIN)/python $$script || exit; done

# Builds ui/ into the bundle that is committed in the package. Only this needs Node.
console: ui/node_modules $(VENV)/ready
	$(BIN)/python tools/console_types.py
	cd ui && npm run --silent lint && npm run --silent build

ui/node_modules: ui/package-lock.json
	cd ui && npm ci --no-audit --no-fund
	@touch $@

lock:
	$(COMPILE) --all-extras --group dev pyproject.toml --output-file requirements-dev.txt
	for name in $(ENVIRONMENTS); do $(COMPILE) pyproject.toml tests/environments/$$name.in --output-file tests/environments/$$name.txt; done

# The agent frameworks, whose versions conflict. Tests that need them skip until these are built.
environments: $(ENVIRONMENTS:%=.venv-%/ready)

# The real coding agents that the gate is tested on.
agents:
	cd tests/environments/agents && npm install --no-audit --no-fund --no-package-lock

# The entailment model that the tests and the benchmark of tier 2 run.
model: $(VENV)/ready
	$(BIN)/hf download --quiet cross-encoder/nli-deberta-v3-xsmall config.json tokenizer.json model.safetensors --cache-dir .venv-model

.venv-%/ready: tests/environments/%.txt pyproject.toml | $(VENV)/ready
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-$*
	$(BIN)/uv pip install --quiet --python .venv-$*/bin/python --requirement $< --editable .
	@touch $@

# The package alone, and then the development tools as well.
$(VENV)/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	@touch $@

$(VENV)/ready: $(VENV)/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
