PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN = $(VENV)/bin
# One BLAS thread a process: the tests run in parallel, on small matrices.
export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test lint bench

demo: $(VENV)/.$(EXTRAS)
	$(BIN)/python examples/demo.py

test: $(VENV)/.$(EXTRAS)
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.$(EXTRAS)
	$(BIN)/python -m benchmarks

$(VENV)/.$(EXTRAS): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
