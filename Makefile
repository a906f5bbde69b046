# The entry points. CMake does the building; `make help` lists what there is.

BUILD ?= build
VENV ?= .venv
PYTHON ?= python3
CMAKE_FLAGS ?=
UNITY ?= ON
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
GENERATOR = $$(command -v ninja >/dev/null && echo '-G Ninja')

TOOL_PACKAGES := g++ cmake ninja-build ccache nlohmann-json3-dev libcli11-dev libfmt-dev libasio-dev \
	libhwy-dev
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev pkg-config ocl-icd-opencl-dev \
	pocl-opencl-icd libucx-dev
FULL_CHECKS :=

# configure(directory, flags): the generator is chosen once, when the directory is made.
configure = cmake -S . -B $(1) $$(test -f $(1)/CMakeCache.txt || echo $(GENERATOR)) \
	-DCMAKE_PREFIX_PATH="$(abspath $(BUILD))/deps/usr" -DHURRAY_UNITY_BUILD=$(UNITY) \
	$(2) $(CMAKE_FLAGS) >/dev/null

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help conformance tools build test test-full coverage vectors clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(MAKEFILE_LIST) | expand -t 20

tools: ## Build the library and the tools; needs no Python, Rust or GoogleTest
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES)
	@test -f $(BUILD)/CMakeCache.txt || $(call configure,$(BUILD),-DHURRAY_BUILD_TESTS=OFF)
	@cmake --build $(BUILD) -j $(JOBS)

conformance: tools ## Grade the reference and write its report
	$(BUILD)/bin/hurray-conformance run --json $(BUILD)/report.json --html $(BUILD)/report.html

$(VENV)/.installed: requirements-dev.txt
	scripts/venv.sh "$(PYTHON)" $(VENV)
	$(VENV)/bin/python -m pip install --quiet -r requirements-dev.txt
	@touch $@

build: $(VENV)/.installed ## Build everything, the tests too
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES) $(TEST_PACKAGES) $(PYTHON_PACKAGES)
	@$(call configure,$(BUILD),-DHURRAY_BUILD_TESTS=ON $(PYTHON_FLAGS))
	@cmake --build $(BUILD) -j $(JOBS)
	@$(VENV)/bin/python python/develop.py $(BUILD)/python

test: build ## Run the C++ and Python tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	$(VENV)/bin/python -m pytest -q

coverage: tools ## Write SPEC_COVERAGE.md again
	$(BUILD)/bin/hurray-conformance coverage --markdown SPEC_COVERAGE.md

vectors: $(VENV)/.installed ## Write vectors/data again
	cd vectors && "$(abspath $(VENV))/bin/python" -m hurray_vectors -o data

clean: ## Remove what was built
	rm -rf $(BUILD) $(VENV)

include $(sort $(wildcard make/*.mk))

test-full: test $(FULL_CHECKS) ## The tests, and the checks that are too slow for CI
