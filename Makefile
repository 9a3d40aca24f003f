PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint package

demo: $(READY)
	$(BIN)/hxmc communities karate --louvain

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds a wheel from a source archive, and runs it outside the checkout.
package: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/check-package

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
