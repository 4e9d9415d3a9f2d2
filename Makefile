PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4
HUGGING_FACE_TESTS := $(patsubst %,tests/adapters/test_%.py,\
	encoders hugging_face own_call prompts sentences zero_shot) \
	$(patsubst %,tests/spans/test_%.py,answers cite entities generation)
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: demo ui test test-all lint docs lowest bench compare audit audit-data spans deletions

demo: .venv/installed
	$(BIN)/skxai demo

ui: .venv/installed
	$(BIN)/skxai ui

# Each file goes to one worker, which builds that file's fixtures once.
test: .venv/installed-dev
	HF_HUB_OFFLINE=1 $(PYTEST) --dist loadfile -m "not slow"

test-all: test
	$(PYTEST) --dist worksteal -m "slow or hypothesis" --hypothesis-profile full

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	PATH="$(abspath $(BIN)):$$PATH" OMP_NUM_THREADS=1 $(BIN)/sphinx-build --quiet --fail-on-warning \
		--fresh-env --jobs 2 docs build/docs
	SKXAI_SITE=build/docs $(BIN)/pytest --quiet tests/report/test_manual.py
	@echo "The manual is in build/docs/index.html."

# Runs the demo and the tests of Hugging Face models with the lowest versions that pyproject.toml
# allows, and leaves mlruns/ alone.
lowest: .venv-lowest/installed
	store="$$(mktemp -d)" && trap 'rm -rf "$$store"' EXIT && \
		.venv-lowest/bin/skxai demo --store "$$store"
	HF_HUB_OFFLINE=1 .venv-lowest/bin/pytest -m "not slow" $(HUGGING_FACE_TESTS)

# Needs SKXAI_DATA; see docs/benchmarks.md. ONLY=cnn runs the rows whose key starts so.
bench: .venv-peers/installed .venv-lxt/installed
	.venv-peers/bin/python -m benchmarks $(ONLY)

# Needs SKXAI_DATA too. ONLY=sst runs the tables whose key starts so.
compare: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.quality $(ONLY)

# Needs SKXAI_DATA too. ONLY=sst runs the cases whose key starts so.
audit: .venv/installed-dev
	$(BIN)/python -m benchmarks.audit $(ONLY)
	$(if $(ONLY),,$(BIN)/python -m benchmarks.audit.further)
	$(if $(ONLY),,$(BIN)/python -m benchmarks.audit.identity)

# Needs SKXAI_DATA too. ONLY=slices runs one table.
audit-data: .venv/installed-dev .venv-cleanlab/installed
	$(BIN)/python -m benchmarks.data $(ONLY)

# Needs SKXAI_DATA too.
spans: .venv-peers/installed .venv-context-cite/installed
	CONTEXT_CITE_PYTHON=.venv-context-cite/bin/python .venv-peers/bin/python -m benchmarks.citations
	.venv-peers/bin/python -m benchmarks.spans

# Needs SKXAI_DATA too. ONLY=intents runs one model.
deletions: .venv-peers/installed
	.venv-peers/bin/python -m benchmarks.deletions $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[vectors]'
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv-lowest/installed: pyproject.toml constraints.txt .ci/lowest.py
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python .ci/lowest.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/pip install --quiet --no-compile --constraint .venv-lowest/constraints.txt \
		--editable '.[sentences,peft]' hypothesis pytest
	touch $@

# The peers get an environment of their own, where they cannot disturb what skxai is tested with.
.venv-peers/installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --constraint constraints.txt \
		--editable '.[vectors,transformers,sentences,dask]' --requirement benchmarks/requirements.txt
	touch $@

# LXT needs an older transformers. Its own requirements are for images, and would replace torch.
.venv-lxt/installed: benchmarks/requirements-lxt.txt
	$(PYTHON) -m venv .venv-lxt
	.venv-lxt/bin/pip install --quiet --requirement benchmarks/requirements-lxt.txt
	.venv-lxt/bin/pip install --quiet --no-deps lxt==2.1
	touch $@

.venv-cleanlab/installed: benchmarks/requirements-cleanlab.txt
	$(PYTHON) -m venv .venv-cleanlab
	.venv-cleanlab/bin/pip install --quiet --requirement benchmarks/requirements-cleanlab.txt
	touch $@

.venv-context-cite/installed: benchmarks/requirements-context-cite.txt
	$(PYTHON) -m venv .venv-context-cite
	.venv-context-cite/bin/pip install --quiet --requirement benchmarks/requirements-context-cite.txt
	touch $@
