PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: compare test lint docs notebooks benchmark

compare: $(VENV)/has-core
	$(BIN)/gk compare --kernels marginalized,gcn-rkhs --dataset MUTAG

test: $(VENV)/has-test
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/has-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

notebooks: $(VENV)/has-notebooks
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab notebooks

benchmark: $(VENV)/has-chem $(VENV)/peers/has-peers
	GK_PEERS_PYTHON=$(abspath $(VENV))/peers/bin/python $(BIN)/python -m benchmarks.speed

$(VENV)/has-core: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/has-%: $(VENV)/has-core
	$(INSTALL) --editable '.[$*]'
	@touch $@

$(VENV)/peers/has-peers:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet grakel==0.1.11 graphkit-learn==0.2.1.post20240206154638
	@touch $@
