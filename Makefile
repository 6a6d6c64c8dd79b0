PYTHON ?= python3
VENV ?= .venv
SCALE ?= 1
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

# Rewrites the speed figures in the docs. SECTIONS="peers links" runs only those, and SCALE=0.01 tries it and writes nothing.
benchmark: $(VENV)/installed-dev $(VENV)/peers/installed
	$(BIN)/python benchmarks/speed.py --scale $(SCALE) $(SECTIONS)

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

$(VENV)/peers/installed: benchmarks/peers/requirements.txt $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D) --requirement $< \
		polars==$$($(BIN)/python -c 'import polars; print(polars.__version__)')
	touch $@
