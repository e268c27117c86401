PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Some tools start others by name: cython-lint runs pycodestyle.
export PATH := $(abspath $(BIN)):$(PATH)
COMPILED := $(shell find word2vec_fast -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
STUBS := $(shell find word2vec_fast -name '_[a-z]*.pyi')

.PHONY: demo test test-lowest lint sanitize

demo: $(VENV)/built
	$(BIN)/word2vec-fast demo $(if $(CORPUS),"$(CORPUS)")

test: $(VENV)/built $(VENV)/with-test
	$(BIN)/pytest

# The tests, on the lowest version that pyproject.toml allows of everything. It builds a copy.
test-lowest:
	rm -rf build/lowest && mkdir -p build/lowest
	git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t build/lowest
	sed -i '/^requires-python/!s/>=/==/g' build/lowest/pyproject.toml
	cd build/lowest && grep -oE '[A-Za-z0-9_]+==[0-9.]+' pyproject.toml | sort -u > lowest.txt
	PIP_CONSTRAINT=$(abspath build/lowest/lowest.txt) $(MAKE) -C build/lowest test VENV=.venv

lint: $(VENV)/built $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file pyproject.toml $(subst /,.,$(basename $(STUBS)))

# The kernel and parser tests, on a separate build with bounds checks and sanitizers. Needs GCC.
sanitize: $(VENV)/built $(VENV)/with-test $(VENV)/with-lint
	WORD2VEC_FAST_CHECKED=1 $(BIN)/python setup.py -q build --build-base build/sanitized --build-lib build/sanitized/lib
	cd build/sanitized/lib && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(abspath $(BIN))/python -m pytest -q --capture=sys \
		$(foreach name,kernel sampling tokeniser formats phrases family,$(CURDIR)/tests/test_$(name).py)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# An extra's requirements alone, so that nothing is compiled twice.
$(VENV)/with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	@# node2vec pins an old NumPy that it does not need.
	$(if $(filter test,$*),$(BIN)/pip install --quiet --no-deps node2vec)
	touch $@
