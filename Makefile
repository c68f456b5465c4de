# Every target sets up what it needs in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
SANITIZE ?=

# Modules are compiled when they are first imported, since most that are installed never are.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
NATIVE := $(shell find native -name '*.[ch]pp')
# BLAS's idle threads spin, and would take the other worker's core.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q --numprocesses=2
INSTALL := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pip install -q --no-compile --no-build-isolation \
	-C build-dir=$(VENV)/build -C cmake.define.KINLEARN_SANITIZE=$(SANITIZE)

# The tests that these lists leave out reach the native loops only through code that they cover.
NATIVE_TESTS := tests $(addprefix --ignore=tests/,auto cli onnx persistence plot streaming tables test_docs.py test_benchmarks.py)
LOOP_TESTS := $(addprefix tests/,_core backends kernels search neighbors svm landmarks) -k "not conform and not conventions"
OTHER_SETS := from kinlearn._core import *; print(*(s for s in supported if s != instruction_set))

SYSTEMS := aarch64-macos x86_64-macos x86_64-windows-gnu
CPU_x86_64-macos := -mcpu=haswell
CPU_x86_64-windows-gnu := -mcpu=cascadelake
HEADERS := import nanobind, sysconfig; print(nanobind.include_dir(), sysconfig.get_path("include"))
CROSS_FLAGS = -std=c++20 -O0 -g0 -fno-sanitize=all -Wall -Wextra -Werror -Wno-unused-command-line-argument \
	-Inative -include native/cross.h -DKINLEARN_MODULE=baseline \
	$(addprefix -isystem ,$(shell $(BIN)/python -c '$(HEADERS)'))

.PHONY: demo test test-torch test-drop-in test-lowest cross docs lint sanitize sanitized-tests clean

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

# Compiles every native file for the other systems, with Zig's copy of Clang. Nothing is linked.
cross: $(VENV)/installed-zig
	$(MAKE) -s -j2 $(foreach system,$(SYSTEMS),$(patsubst %.cpp,$(VENV)/cross/$(system)/%.o,$(filter %.cpp,$(NATIVE))))

define compile_for
$$(VENV)/cross/$(1)/%.o: %.cpp $$(filter %.hpp,$$(NATIVE))
	mkdir -p $$(@D)
	$$(BIN)/python -m ziglang c++ -target $(1) $$(CPU_$(1)) $$(CROSS_FLAGS) -c $$< -o $$@
endef
$(foreach system,$(SYSTEMS),$(eval $(call compile_for,$(system))))

docs: $(VENV)/installed-docs
	rm -rf docs/api
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env docs build/site
	test -f build/site/api/kinlearn.SVC.html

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
	$(PYTEST) --capture=sys --timeout=1200 $(NATIVE_TESTS) $(SELECT)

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

$(VENV)/installed-zig: $(VENV)/created
	$(BIN)/python -m pip install -q 'ziglang~=0.17.1'
	touch $@

$(VENV)/installed-docs: $(VENV)/installed-dev
	$(INSTALL) -e '.[docs]'
	touch $@
