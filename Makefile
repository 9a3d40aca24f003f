PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
PAGE_TOOLS := node_modules/.ready
ENCODER := sentence-transformers/all-MiniLM-L6-v2

.PHONY: demo test lint docs package encoder

demo: $(READY)
	$(BIN)/hxmc communities karate --louvain

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY) $(PAGE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# Builds the manual as a site in build/site. Every warning is an error.
docs: $(READY)
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs --doctree-dir build/doctrees . build/site

# Builds a wheel from a source archive, and runs it outside the checkout.
package: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash .ci/check-package

# Fetches the sentence encoder that some tests need, unless it is cached.
encoder: $(READY)
	$(BIN)/python -c "from hypergraph_xmc.features.encoding.hub import cached_or_fetched; cached_or_fetched('$(ENCODER)')"

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	# The tests read only Annif's OpenAPI file, so it comes without its dependencies.
	$(BIN)/pip install --quiet --no-compile --no-deps --ignore-requires-python --upgrade --target .venv/annif annif==1.5.0
	touch $@

# The versions in package.json are exact, and these tools depend on nothing but their own binaries.
$(PAGE_TOOLS): package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@
