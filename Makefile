PYTHON ?= python3
PORT ?= 8000
# Which tests to run, by the markers in pyproject.toml.
ONLY ?= not slow
BIN := .venv/bin
NODE_MODULES := tests/mcp/node/node_modules
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: install run test test-all test-deep check constraints

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Interlock needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# The published MCP server that the tests gate. Without npm, those tests skip.
$(NODE_MODULES): $(dir $(NODE_MODULES))package-lock.json
	@if command -v npm >/dev/null; then npm ci --prefix $(dir $@) --ignore-scripts --no-audit --no-fund --loglevel error; fi

run: install
	@$(BIN)/interlock serve --examples --demo --port $(PORT)

test: install $(NODE_MODULES)
	$(PYTEST) -m '$(ONLY)'

test-all: install $(NODE_MODULES)
	$(PYTEST)

test-deep: install
	FUZZ=$(or $(FUZZ),20) $(PYTEST) -m generated

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check templates
	$(BIN)/djlint --lint templates
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

constraints: install
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
