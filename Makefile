PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint lowest docs benchmark fit-matcher

demo: $(VENV)/installed
	$(BIN)/ratchet demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demos and the MCP server, on the lowest version of each dependency that pyproject.toml allows.
lowest: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable .
	.venv/lowest/bin/ratchet demo >/dev/null
	.venv/lowest/bin/ratchet demo --prompts >/dev/null
	.venv/lowest/bin/ratchet demo --links >/dev/null
	.venv/lowest/bin/ratchet mcp </dev/null

docs: $(VENV)/installed
	$(BIN)/python docs/generate.py

benchmark: $(VENV)/installed
	$(BIN)/pip install --quiet duckdb xlsxwriter
	$(BIN)/python benchmarks/commands.py

# make fit-matcher DOMAINS=FOLDER rewrites the matcher's fitted weights, and prints the tables of docs/figures.md.
fit-matcher: $(VENV)/installed
	$(BIN)/python benchmarks/fit_matcher.py $(DOMAINS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
