PYTHON ?= python3
VENV ?= .venv
JOBS ?= 2

# The tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: help demo test lint bench constraints

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /make \1: /p' Makefile

demo: $(VENV)/.installed ## Make every example tenant's workbooks, under var/demo
	$(BIN)/nightsheet demo var/demo

test: $(VENV)/.installed-test ## Run the tests; ARGS="-k periods" picks some
	$(BIN)/python -m pytest -n $(JOBS) $(ARGS)

lint: $(VENV)/.installed-lint ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench ## Measure speed and memory
	$(BIN)/python -m benchmarks $(ARGS)

constraints: ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear var/constraints
	var/constraints/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	{ echo '# The versions that the tests ran with. `make constraints` writes this file.'; \
	  var/constraints/bin/python -m pip freeze --exclude-editable; } > constraints.txt
	rm -rf var/constraints

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
