PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# It asks for Python 3.12 and 360 MB of libraries, and the validator that tests run needs neither.
EEE := --no-deps --ignore-requires-python every-eval-ever==0.3.0

# Tests start many processes, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint format catalogue reference setup

demo: $(READY)  ## Choose between two small local models
	$(BIN)/holist run examples/demo.toml

test: $(READY)  ## Run the tests; TESTS="tests/metrics -k rouge" runs some of them
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow" $(TESTS)

test-slow: $(READY)  ## Run the rest, before a release
	$(MAKE) test TESTS="-m slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

reference: $(READY)
	$(BIN)/python tools/reference.py > docs/api.md

catalogue: $(READY)
	$(BIN)/python tools/catalogue.py > docs/catalogue.md

setup: $(READY)

# An old pip is slow to resolve, and most of what it would compile is never imported.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	$(INSTALL) --editable ".[dev]"
	$(INSTALL) $(EEE) --upgrade --target .venv/every-eval-ever
	touch $@
