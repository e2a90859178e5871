PYTHON ?= python3
BIN := .venv/bin
# Two failures and two successes.
DEMO_CASES := iniparib-tnbc echo-301 keynote-024 dapa-hf

.PHONY: install demo test lint reference lock

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

demo: install
	@echo "1. The embedded model on four real trials. It only exercises the pipeline: it has no forecasting skill."
	$(BIN)/receipts run landmarks -m local:135m $(DEMO_CASES:%=--case %) --db demo.db
	@echo "2. The example answers, written by a large model that recognised most of the trials."
	$(BIN)/receipts grade landmarks example-answers.jsonl --db demo.db
	@echo "Next: $(BIN)/receipts report --db demo.db --html report.html"

test: install
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python -m receipts.cli.reference > docs/commands.md

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o constraints.txt
