# Every target sets up what it needs in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
SANITIZE ?=

BIN := $(VENV)/bin
NATIVE := $(shell find native -name '*.[ch]pp')
PYTEST := $(BIN)/python -m pytest -q --numprocesses=2
INSTALL := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pip install -q --no-build-isolation \
	-C build-dir=$(VENV)/build -C cmake.define.KINLEARN_SANITIZE=$(SANITIZE)

# The tests that these lists leave out reach the native loops only through code that they cover.
NATIVE_TESTS := tests $(addprefix --ignore=tests/,auto cli persistence plot tables test_docs.py test_benchmarks.py)
LOOP_TESTS := $(addprefix tests/,_core backends kernels search neighbors svm landmarks) -k "not conform and not conventions"
OTHER_SETS := from kinlearn._core import *; print(*(s for s in supported if s != instruction_set))

.PHONY: demo test test-torch test-drop-in test-lowest lint sanitize sanitized-tests clean

demo: $(VENV)/installed
	$(BIN)/kinlearn train examples/penguins.csv --target species --model svm -o $(VENV)/species.kin
	$(BIN)/kinlearn train examples/penguins.csv --target body_mass_g --model mutual -o $(VENV)/mass.kin

test: $(VENV)/installed-dev
	$(PYTEST) tests src --doctest-modules
	set -e; others=$$($(BIN)/python -c '$(OTHER_SETS)'); \
	for simd in $$others; do echo "With $$simd:"; KINLEARN_SIMD=$$simd $(PYTEST) $(LOOP_TESTS); done

# The PyTorch back end, on the CPU or on KINLEARN_TEST_DEVICE.
test-torch: $(VENV)/installed-torch
	$(PYTEST) tests/backends/torch

# scikit-learn's own tests, from the installed package, with kinlearn's classes swapped in.
test-drop-in: $(VENV)/installed-dev
	PYTHONPATH=tests/scikit_learn $(BIN)/python -m pytest -q --tb=no -rN --disable-warnings -p swapped \
		-p no:cacheprovider -c /dev/null --pyargs sklearn.svm.tests.test_svm sklearn.svm.tests.test_sparse \
		sklearn.neighbors.tests.test_neighbors sklearn.neighbors.tests.test_lof sklearn.tests.test_kernel_ridge

# The same tests, with the oldest version of each dependency that pyproject.toml allows.
test-lowest:
	$(MAKE) VENV=.venv-lowest .venv-lowest/created
	.venv-lowest/bin/python -m pip install -q $$(sed -nE 's/^    "(.+)>=([0-9.]+)",$$/\1==\2/p' pyproject.toml)
	$(MAKE) VENV=.venv-lowest test

lint: $(VENV)/installed-torch
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

sanitize:
	$(MAKE) sanitized-tests VENV=.venv-address SANITIZE=address,undefined RUNTIME=libasan.so
	$(MAKE) sanitized-tests VENV=.venv-thread SANITIZE=thread RUNTIME=libtsan.so SELECT="-k thread"

# Python itself is not instrumented, so GCC's sanitizer and C++ runtimes must be loaded ahead of it.
sanitized-tests: $(VENV)/installed-dev
	LD_PRELOAD="$$($(CXX) -print-file-name=$(RUNTIME)) $$($(CXX) -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 TSAN_OPTIONS=halt_on_error=1 \
	OPENBLAS_NUM_THREADS=1 $(PYTEST) --capture=sys --timeout=1200 $(NATIVE_TESTS) $(SELECT)

clean:
	rm -rf .venv .venv-lowest .venv-address .venv-thread build dist

# The build tools stay installed, so that a change to the core recompiles only what it touches.
$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q scikit-build-core nanobind cmake ninja
	touch $@

$(VENV)/installed: $(VENV)/created pyproject.toml CMakeLists.txt $(NATIVE)
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/created pyproject.toml CMakeLists.txt $(NATIVE)
	$(INSTALL) -e '.[dev]'
	touch $@ $(VENV)/installed

$(VENV)/installed-torch: $(VENV)/installed-dev
	$(BIN)/python -m pip install -q torch==2.13.0
	touch $@
