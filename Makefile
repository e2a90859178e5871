PYTHON ?= python3
BIN := .venv/bin
# Two failures and two successes.
DEMO_CASES := iniparib-tnbc echo-301 keynote-024 dapa-hf
STUDY := corpora/recorded-study

.PHONY: install demo study test lint reference lock

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

demo: install
	@echo "1. The embedded model on four real trials. It only exercises the pipeline: it has no forecasting skill."
	$(BIN)/receipts run landmarks -m local:135m $(DEMO_CASES:%=--case %) --db embedded.db
	@$(MAKE) --no-print-directory study

demo-trials/cases.jsonl: | install
	$(BIN)/receipts corpus generate --seed 2718 --difficulty 4 -n 48 --out demo-trials

study: install demo-trials/cases.jsonl
	@echo "2. A recorded study: a large model's answers and a judge's rulings, replayed with no key or download."
	$(BIN)/receipts grade landmarks $(STUDY)/landmarks.json --db demo.db --quiet > /dev/null
	$(BIN)/receipts grade demo-trials $(STUDY)/generated.json --db demo.db --quiet > /dev/null
	$(BIN)/receipts report --db demo.db --html demo.html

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
