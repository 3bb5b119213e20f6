PYTHON ?= python3
BIN := .venv/bin
ANSWERS ?= $(if $(OUTCOMES),$(wildcard $(OUTCOMES)/../answers))
DRAWS ?= 5

.PHONY: test test-all test-postgres test-live lint demo stress bench bench-savings bench-edits features sample docs

test: .venv/dev
	$(BIN)/python -m pytest -q -n auto

test-all: test
	$(BIN)/python -m pytest -q -n auto -m slow

ON_BOTH := tests/store tests/runner tests/api tests/cli tests/test_dispatch.py tests/jobs

test-postgres: .venv/dev
	$(BIN)/python -m pytest -q -n auto -m team
	$(BIN)/python -m pytest -q -n auto --postgres -m 'not (slow or sqlite or team)' $(ON_BOTH)

test-live: .venv/dev .venv/local
	$(BIN)/python -m pytest -m live -v -rs

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

demo: .venv/local
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh .demo

stress: .venv/dev
	$(BIN)/python -m tests.stress.trials

bench: .venv/dev .tools/llm/ready
	$(BIN)/python -m tests.benchmarks.speed .tools/llm/bin/llm $(PARTS)
bench-savings: .venv/dev
	@test -n "$(OUTCOMES)$(ANSWERS)" || { echo "Give OUTCOMES=DIR, ANSWERS=DIR or both" >&2; exit 2; }
	$(if $(OUTCOMES),$(BIN)/python -m tests.benchmarks.savings $(OUTCOMES))
	$(if $(ANSWERS),$(BIN)/python -m tests.benchmarks.calibration $(ANSWERS) $(DRAWS) $(PARTS))

bench-edits: .venv/dev .venv/local
	$(BIN)/python -m tests.benchmarks.edits

features: .venv/dev
	$(BIN)/python -m tests.routing.count_features

sample: .venv/dev
	$(BIN)/python -m tests.store.freeze_sample

docs: .venv/dev
	$(BIN)/python -m tests.docs.options
	$(BIN)/python -m tests.docs.job_schema
	$(BIN)/python -m tests.docs.transcripts $(PAGES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/dev .venv/local: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[$(@F)]'
	@touch $@

.tools/llm/ready:
	$(PYTHON) -m venv .tools/llm
	.tools/llm/bin/pip install -q llm==0.36
	@touch $@
