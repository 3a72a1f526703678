# Each target creates the environment that it needs, in .venv.
PYTHON ?= python3
CHAPTERS ?= $(wildcard chapters/*.ipynb)
PORT ?= 8000
QUICK := $(filter-out %_package.py %_properties.py,$(wildcard tests/test_*.py)) \
	$(addprefix tests/,autodiff datasets objectives optimizers exercises/test_checker.py \
	exercises/test_source.py diagnosis/test_logs.py)
BIN := .venv/bin
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: book serve pdf slides test quick lint lab bench refresh workbooks pins clean

book: .venv/.book
	rm -rf _build/html _build/.doctrees _build/jupyter_execute
	$(BIN)/jupyter-book build . --warningiserror --nitpick --keep-going

serve: book
	$(BIN)/python -m gdlab.book.serve _build/html --port $(PORT)

pdf: .venv/.book
	$(BIN)/python -m gdlab.book.pdf

slides: .venv/.book
	$(BIN)/python -m gdlab.book.slides $(CHAPTERS)

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadscope

# The package's own mathematics, the checker and the docs: no kernel, browser or build.
quick: .venv/.dev
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist loadscope $(QUICK)

lint: .venv/.dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

lab: .venv/.book
	$(BIN)/jupyter lab chapters/01-linear-models.ipynb --ServerApp.root_dir=. $(LAB_OPTIONS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

refresh: .venv/.book
	$(BIN)/python -m gdlab.book.refresh $(CHAPTERS)

workbooks: .venv/.book
	rm -f workbooks/*.ipynb
	$(BIN)/python -m gdlab workbook --out workbooks

# Resolves the ranges in pyproject.toml to the newest versions that fit together.
pins: .venv/.dev
	$(LOCK) pyproject.toml --group book > .venv/book.txt
	$(LOCK) pyproject.toml --extra teach --group book --group dev --constraint .venv/book.txt > .venv/dev.txt
	{ echo '# Written by `make pins`.'; echo '-e .'; cat .venv/book.txt; } > requirements.txt
	{ echo '# Written by `make pins`.'; echo '-r requirements.txt'; \
	  grep -vxFf .venv/book.txt .venv/dev.txt; } > requirements-dev.txt

node_modules: package-lock.json
	npm ci --silent
	touch $@

clean:
	rm -rf _build

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.book: requirements.txt pyproject.toml $(wildcard src/gdlab/book/labextension/*) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@# Builds the font cache now, or its notice would land in a chapter's output.
	$(BIN)/python -c 'import matplotlib.pyplot'
	touch $@

.venv/.dev: requirements-dev.txt .venv/.book
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
