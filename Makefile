PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

.PHONY: demo test lint presets

demo: .venv/base
	$(BIN)/python -m kerasocr demo

test: .venv/dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# mypy reads the built tree, where data_gen/ and export/ lie inside the package.
lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(BIN)/python -c "import setuptools; setuptools.setup()" --quiet build_py --build-lib build/lib
	cd build/lib && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p kerasocr

# ARGS may hold --dry-run, --smoke or --preset NAME. docs/training.md describes DATA.
presets: .venv/dev
	$(BIN)/python scripts/presets/rebuild.py "$(DATA)" $(ARGS)

.venv/base: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/dev: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
