# The Python package. `make build` stages it in $(BUILD)/python and points $(VENV) at it.

VENV_PYTHON = $(abspath $(VENV))/bin/python
PYTHON_FLAGS = -DHURRAY_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(VENV_PYTHON)"
# Debian keeps the headers of its own Python in a package of their own.
PYTHON_PACKAGES = $$("$(VENV_PYTHON)" -c 'import os, sysconfig; \
	os.path.exists(sysconfig.get_path("include") + "/Python.h") or print("libpython3-dev")')

# With the same compiler and paths relative to the tree, the wheel's build finds
# the main build's objects in ccache.
export CCACHE_BASEDIR ?= $(CURDIR)
WHEEL_ENV = CMAKE_ARGS='$(CMAKE_FLAGS)' CMAKE_PREFIX_PATH="$(abspath $(BUILD))/deps/usr" \
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) CC="$${CC:-cc}" CXX="$${CXX:-c++}"

# Not that of `make dist`.
OWN_WHEEL = $$(find dist -name 'hurray_cpp-*.whl' ! -name '*manylinux*' 2>/dev/null)

TORCH_ENV := $(BUILD)/torch-env
TORCH_PYTHON ?= $(TORCH_ENV)/bin/python
PYHURRAY_ENV := $(BUILD)/pyhurray-env
PYHURRAY_PYTHON ?= $(PYHURRAY_ENV)/bin/python

.PHONY: bench-python pyhurray-env wheel test-wheel test-installs test-torch test-pyhurray \
	test-python-suite
FULL_CHECKS += test-wheel test-installs test-torch test-pyhurray test-python-suite

wheel: build ## Build the Python wheel into dist/
	rm -f $(OWN_WHEEL)
	$(WHEEL_ENV) "$(VENV_PYTHON)" -m pip wheel --quiet --no-deps --no-build-isolation \
		--config-settings build-dir="$(BUILD)-wheel" --wheel-dir dist .

test-wheel: wheel ## Install the wheel in a clean environment, and try it
	python/tests/try_install.sh "$(VENV_PYTHON)" "$(CURDIR)/$(OWN_WHEEL)"

test-installs: build ## The same for `pip install` of the tree, and of its last commit by git
	rm -rf "$(BUILD)-install"
	$(WHEEL_ENV) SKBUILD_BUILD_DIR="$(BUILD)-install" \
		python/tests/try_install.sh "$(VENV_PYTHON)" "$(CURDIR)"
	$(WHEEL_ENV) SKBUILD_BUILD_DIR=build CCACHE_BASEDIR="$${TMPDIR:-/tmp}" \
		python/tests/try_install.sh "$(VENV_PYTHON)" "git+file://$(CURDIR)"

# PyPI's torch brings gigabytes of CUDA, hence conda-forge and --no-deps.
$(TORCH_ENV)/bin/python:
	scripts/conda_env.sh "$(abspath $(TORCH_ENV))" pytorch-cpu numpy scipy pip \
		python=$$("$(VENV_PYTHON)" -c 'import sysconfig; print(sysconfig.get_python_version())')
	$@ -m pip install --quiet --no-deps bitsandbytes || { rm -rf $(TORCH_ENV); false; }
	$@ -m pip install --quiet ml_dtypes pytest packaging safetensors gguf transformers || \
		{ rm -rf $(TORCH_ENV); false; }

test-torch: build $(TORCH_PYTHON) ## Run the tests that need PyTorch; TORCH_PYTHON names a Python with it
	$(TORCH_PYTHON) -c 'import torch'
	PYTHONPATH="$(abspath $(BUILD))/python" $(TORCH_PYTHON) -m pytest -q python/tests/test_torch.py \
		python/tests/test_examples.py $(wildcard python/tests/test_convert_model.py) \
		vectors/tests/test_numeric_bitsandbytes.py python/tests/test_golden_sources.py
	PYTHONPATH="$(abspath $(BUILD))/python" $(TORCH_PYTHON) -m pytest -q conformance/python/tests -k torch

test-python-suite: build ## Grade the package on every case, and show that faulty ones fail
	"$(VENV_PYTHON)" -m pytest -q conformance/python/tests/test_thorough.py

bench-python: build ## Time the Python package, and compare with the run saved before
	"$(VENV_PYTHON)" -m pytest -q python/benchmarks --benchmark-columns=mean,stddev,min \
		--benchmark-storage="$(BUILD)/benchmarks" --benchmark-autosave --benchmark-compare

$(PYHURRAY_ENV)/bin/python: | $(VENV)/.installed
	scripts/venv.sh "$(VENV_PYTHON)" $(PYHURRAY_ENV)
	$@ -m pip install --quiet --constraint requirements-dev.txt pyhurray==0.1.0 numpy scipy || \
		{ rm -rf $(PYHURRAY_ENV); false; }

pyhurray-env: $(PYHURRAY_PYTHON)

test-pyhurray: build pyhurray-env ## Compare the package with the authors' pyhurray 0.1.0
	PYHURRAY_PYTHON="$(abspath $(PYHURRAY_PYTHON))" "$(VENV_PYTHON)" -m pytest -q \
		python/tests/test_pyhurray.py
