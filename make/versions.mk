# The oldest and the newest of what the project builds and runs with (docs/installing.md). Delete
# build/versions to get newer ones.

VERSIONS := $(abspath $(BUILD))/versions
NEWEST_PACKAGES := gcc gxx clang clangxx cmake ninja pkg-config python pip nlohmann_json cli11 fmt asio \
	libhwy gtest gmock rapidcheck benchmark opencl-headers ocl-icd ucx
OLDEST_PYTHON = $$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
# Each lower bound of pyproject.toml, as an exact version.
OLDEST_DEPENDENCIES = $$(grep -oE '[a-z][a-z0-9_-]*>=[0-9.]+' pyproject.toml | sed 's/>=/==/')

with_newest = export PATH="$(VERSIONS)/newest/bin:$$PATH" CMAKE_PREFIX_PATH="$(VERSIONS)/newest";
# python_with(name, requirements): gives that environment's Python what the package's tests import.
python_with = "$(VERSIONS)/$(1)/bin/python" -m pip install --quiet --root-user-action=ignore \
	pytest pytest-benchmark pybind11 numpy ml_dtypes scipy gguf safetensors jsonschema $(2)
# build_with(directory, name, flags): builds everything for that environment's Python.
build_with = $(call configure,$(VERSIONS)/$(1),$(UNOPTIMISED) -DHURRAY_CUDA=OFF \
	-DHURRAY_WARNINGS_AS_ERRORS=ON -DHURRAY_BUILD_PYTHON=ON \
	-DPython_EXECUTABLE="$(VERSIONS)/$(2)/bin/python" $(3)) && cmake --build $(VERSIONS)/$(1) -j $(JOBS)
# pytest_with(directory, name, options)
pytest_with = "$(VERSIONS)/$(2)/bin/python" -m venv --system-site-packages $(VERSIONS)/$(1)/venv && \
	$(VERSIONS)/$(1)/venv/bin/python python/develop.py $(VERSIONS)/$(1)/python && \
	$(VERSIONS)/$(1)/venv/bin/python -m pytest -q python/tests $(3)

.PHONY: test-newest test-oldest
FULL_CHECKS += test-newest test-oldest

test-newest: ## Test with conda-forge's newest compilers, libraries and Python; needs micromamba
	@scripts/conda_env.sh "$(VERSIONS)/newest" $(NEWEST_PACKAGES)
	@$(call python_with,newest,--upgrade)
	@$(with_newest) for pair in gcc:g++ clang:clang++; do \
	  export CC=$${pair%:*} CXX=$${pair#*:}; $$CXX --version | head -n 1; \
	  $(call build_with,$$CC,newest) || exit; \
	done
	@$(call pytest_with,gcc,newest)
	@$(with_newest) ctest --test-dir $(VERSIONS)/gcc -j $(JOBS) --output-on-failure
	@$(with_newest) ctest --test-dir $(VERSIONS)/clang -j $(JOBS) --output-on-failure

# The C++ tests are not built here, so the test that runs a C++ example is left out.
test-oldest: ## Test the Python package with its oldest Python and dependencies; needs micromamba
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES)
	@scripts/conda_env.sh "$(VERSIONS)/oldest" python=$(OLDEST_PYTHON) pip
	@$(call python_with,oldest,$(OLDEST_DEPENDENCIES))
	@$(call build_with,package,oldest,-DHURRAY_BUILD_TESTS=OFF)
	@$(call pytest_with,package,oldest,--ignore python/tests/test_runtime_example.py)
