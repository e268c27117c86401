PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Some tools start others by name: cython-lint runs pycodestyle.
export PATH := $(abspath $(BIN)):$(PATH)
COMPILED := $(shell find word2vec_fast -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
STUBS := $(shell find word2vec_fast -name '_[a-z]*.pyi')

OLDEST := $(VENV)-python3.11
PIP_INSTALL := $(BIN)/pip install --quiet --no-compile
# Prints the requirements at a path in pyproject.toml.
LISTED := $(BIN)/python -c 'import functools, sys, tomllib; \
	print(*functools.reduce(dict.get, sys.argv[1:], tomllib.load(open("pyproject.toml", "rb"))), sep="\n")'
NATIVE = $(shell $(CC) -march=native -dM -E - < /dev/null 2> /dev/null)
BEST_KERNEL = $(if $(filter __AVX512F__,$(NATIVE)),avx512,$(if $(filter __AVX2__,$(NATIVE)),avx2,baseline))
FOR_TESTS := $(VENV)/built $(VENV)/with-test $(VENV)/with-optional

.PHONY: demo test test-peers test-lowest test-windows check-ports lint sanitize

demo:
	@$(MAKE) --no-print-directory --silent --jobs 2 $(VENV)/built-for-demo $(VENV)/with-core
	$(BIN)/word2vec-fast demo $(if $(CORPUS),"$(CORPUS)")

test: $(FOR_TESTS)
	$(BIN)/pytest --numprocesses auto --dist worksteal $(TESTS)

# The tests that the newest Python skips, on the oldest. Needs micromamba.
test-peers: | $(OLDEST)
	WORD2VEC_FAST_BUILD_ONLY=$(BEST_KERNEL) $(MAKE) test PYTHON=$(OLDEST)/bin/python VENV=$(VENV)-peers TESTS="-m peers"

# Needs Wine and micromamba.
test-windows:
	tools/test-windows.sh $(TESTS)

# Needs micromamba, qemu-user and GCC for aarch64.
check-ports:
	tools/check-ports.sh

# The tests, on the lowest version that pyproject.toml allows of everything. It builds a copy.
# Needs micromamba.
test-lowest: | $(OLDEST)
	rm -rf build/lowest && mkdir -p build/lowest
	git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t build/lowest
	sed -i '/"numpy>=2;/d; /^requires-python/!s/>=/==/g' build/lowest/pyproject.toml
	cd build/lowest && grep -oE '[A-Za-z0-9_-]+==[0-9a-z.]+' pyproject.toml | sort -u > lowest.txt
	PIP_CONSTRAINT=$(abspath build/lowest/lowest.txt) $(MAKE) -C build/lowest test VENV=.venv PYTHON=$(abspath $(OLDEST))/bin/python

lint: $(FOR_TESTS) $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/mypy
	$(BIN)/stubtest --mypy-config-file tools/stubtest.ini $(subst /,.,$(basename $(STUBS)))

# The kernel and parser tests, on a separate build with bounds checks and sanitizers. Needs GCC.
sanitize: $(FOR_TESTS) $(VENV)/with-lint
	WORD2VEC_FAST_CHECKED=1 $(BIN)/python setup.py -q build --build-base build/sanitized --build-lib build/sanitized/lib
	cd build/sanitized/lib && ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(abspath $(BIN))/python -m pytest -q --capture=sys \
		$(foreach name,kernel sampling tokeniser formats phrases family,$(CURDIR)/tests/test_$(name).py)

$(OLDEST):
	micromamba create --yes --quiet --prefix $(abspath $@) -c conda-forge python=3.11

$(BIN)/pip:
	@echo "Making a virtual environment in $(VENV)"
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(COMPILED) | $(VENV)/with-core
	$(PIP_INSTALL) --no-deps --editable .
	touch $@ $(VENV)/built-for-demo

$(VENV)/built-for-demo: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	@echo "Compiling the kernels for this processor ($(BEST_KERNEL)), which takes about half a minute, once"
	WORD2VEC_FAST_BUILD_ONLY=$(BEST_KERNEL) $(PIP_INSTALL) --no-deps --editable .
	touch $@

# Requirements alone, so that nothing is compiled twice.
$(VENV)/with-core: pyproject.toml | $(BIN)/pip
	@echo "Installing NumPy, SciPy and the other requirements"
	$(LISTED) project dependencies > $@.txt
	$(PIP_INSTALL) --no-warn-conflicts --requirement $@.txt
	touch $@

$(VENV)/with-optional: $(VENV)/with-test
	$(LISTED) project optional-dependencies test-optional > $@.txt
	$(PIP_INSTALL) --only-binary :all: --requirement $@.txt 2> /dev/null || for name in $$(cat $@.txt); do \
		$(PIP_INSTALL) --only-binary :all: $$name 2> /dev/null || echo "$$name has no wheel here; its tests skip"; done
	@# node2vec pins an old NumPy that it does not need.
	$(PIP_INSTALL) --no-deps node2vec
	touch $@

$(VENV)/with-%: pyproject.toml | $(VENV)/with-core
	$(LISTED) project optional-dependencies $* > $@.txt
	$(PIP_INSTALL) --requirement $@.txt
	touch $@
