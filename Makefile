PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel bench

demo: .venv/installed
	mkdir -p build
	$(BIN)/python -c "from sklearn.datasets import load_breast_cancer as load; d = load(as_frame=True); d.data.assign(diagnosis=d.target_names[d.target]).to_csv('build/breast_cancer.csv', index=False); d.data.head(5).to_csv('build/unlabelled.csv', index=False)"
	$(BIN)/fewdim compare build/breast_cancer.csv --target diagnosis --report build/report.html --save build/model.fewdim
	$(BIN)/fewdim predict build/model.fewdim build/unlabelled.csv

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: .venv/installed-dev
	rm -rf dist
	$(BIN)/python -m build -q
	PYTHON=$(PYTHON) .ci/try-install dist/*.whl

# adelie asks for NumPy 1, and runs on 2.
bench: .venv/installed-bench
	$(BIN)/pip install -q --no-deps adelie
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
