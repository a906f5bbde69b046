# Lint and the sanitized builds. The versions are fixed, since their findings differ.

CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-22
SANITIZER_CC ?= clang-19
SANITIZER_CXX ?= clang++-19

C_SOURCES = $$(git ls-files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' 'reference/*.inc')
SANITIZED_FLAGS = -DCMAKE_C_COMPILER=$(SANITIZER_CC) -DCMAKE_CXX_COMPILER=$(SANITIZER_CXX) \
	-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-g1 -DCMAKE_CXX_FLAGS_DEBUG=-g1 -DHURRAY_CUDA=OFF
FUZZER_FLAGS = -DHURRAY_SANITIZE=address,undefined -DHURRAY_BUILD_FUZZERS=ON
# The programs that CI has the time to build and run under the sanitizers, beside the fuzzers.
LIBRARY_TESTS = $(addsuffix _tests,system core descriptor tensor io access fast net capi) \
	capi_standard_test capi_boundary_test
SANITIZED_IN_CI = ^($$(echo $(LIBRARY_TESTS) | tr ' ' '|')|.*_fuzz)$$
# These check packaging and documents, which `make test` has done.
NOT_SANITIZED = installed_consumers|doc_examples|coverage_is_current|starter_python|starter_javascript

.PHONY: format lint clang-packages test-sanitized test-sanitized-tools test-threads
FULL_CHECKS += test-sanitized-tools test-threads

format: $(VENV)/.installed ## Format all code
	$(CLANG_FORMAT) -i $(C_SOURCES)
	$(VENV)/bin/ruff format --quiet .

lint: build ## Run clang-format, clang-tidy, ruff and mypy
	@scripts/packages.sh $(BUILD)/deps $(CLANG_FORMAT) $(CLANG_TIDY)
	@$(CLANG_FORMAT) --dry-run --Werror $(C_SOURCES)
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/tidy.py $(CLANG_TIDY) $(BUILD)

clang-packages:
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES) $(TEST_PACKAGES) clang-19 libclang-rt-19-dev

test-sanitized: clang-packages ## Run the library's tests, and each fuzzer briefly, under ASan and UBSan
	@$(call configure,$(BUILD)/sanitized,$(SANITIZED_FLAGS) $(FUZZER_FLAGS))
	@cmake --build $(BUILD)/sanitized -j $(JOBS) --target $(LIBRARY_TESTS) hurray-fuzz
	ctest --test-dir $(BUILD)/sanitized -j $(JOBS) --output-on-failure -R "$(SANITIZED_IN_CI)"

test-sanitized-tools: test-sanitized ## The same for the other C++ tests: the devices, the tools and the suite's run
	@cmake --build $(BUILD)/sanitized -j $(JOBS)
	ctest --test-dir $(BUILD)/sanitized -j $(JOBS) --output-on-failure \
		-E "$(NOT_SANITIZED)|$(SANITIZED_IN_CI)"

test-threads: clang-packages ## Run the file, stream, network and fast-path tests under ThreadSanitizer
	@$(call configure,$(BUILD)/threads,$(SANITIZED_FLAGS) -DHURRAY_SANITIZE=thread)
	@cmake --build $(BUILD)/threads -j $(JOBS) --target io_tests net_tests fast_tests
	ctest --test-dir $(BUILD)/threads -R '^(io|net|fast)_tests$$' --output-on-failure
