PYTHON ?= python3
UV ?= uv
BIN := .venv/bin
READY := .venv/.installed

.PHONY: reports seeds pages test verify lint lab bench baselines lock

reports: $(READY)
	$(BIN)/retally build --force

seeds: $(READY)
	$(BIN)/retally seeds

pages: $(READY)
	$(BIN)/retally pages

test: $(READY)
	$(BIN)/retally data --fetch
	$(BIN)/pytest -n auto --maxprocesses 4

verify: $(READY)
	$(BIN)/retally verify

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)
	$(BIN)/retally lab

bench: $(READY)
	$(BIN)/python benchmarks/run.py

baselines: $(READY)
	$(BIN)/python tests/baselines/regenerate.py

# One file for every Python and system. Pins that still fit are kept: delete it to upgrade them all.
lock:
	$(UV) pip compile --quiet pyproject.toml --extra test --universal --python-version 3.11 \
		--only-binary :all: --no-emit-package pip --no-header --no-annotate --output-file requirements.lock

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "retally needs Python 3.11 or later: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[test]'
	touch $@
