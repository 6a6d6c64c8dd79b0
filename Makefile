PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lowest docs benchmark

demo: .venv/installed
	$(BIN)/ratchet demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Both demos, on the lowest version of each dependency that pyproject.toml allows.
lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable .
	.venv/lowest/bin/ratchet demo >/dev/null
	.venv/lowest/bin/ratchet demo --prompts >/dev/null

docs: .venv/installed
	$(BIN)/python docs/generate.py

benchmark: .venv/installed
	$(BIN)/pip install --quiet duckdb xlsxwriter
	$(BIN)/python benchmarks/commands.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
