# Lint, the sanitized build and fuzzing. The versions are fixed, since their findings differ.

CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-22
SANITIZER_CC ?= clang-19
SANITIZER_CXX ?= clang++-19
FUZZ_SECONDS ?= 600

C_SOURCES = $$(git ls-files '*.c' '*.h' '*.cpp' '*.hpp')
SANITIZED_FLAGS = -DCMAKE_C_COMPILER=$(SANITIZER_CC) -DCMAKE_CXX_COMPILER=$(SANITIZER_CXX) \
	-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-g1 -DCMAKE_CXX_FLAGS_DEBUG=-g1

.PHONY: format lint sanitized test-sanitized test-threads fuzz
FULL_CHECKS += test-threads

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

sanitized:
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES) $(TEST_PACKAGES) clang-19 libclang-rt-19-dev
	@$(call configure,$(BUILD)/sanitized,$(SANITIZED_FLAGS) -DHURRAY_SANITIZE=address$(comma)undefined \
		-DHURRAY_BUILD_FUZZERS=ON -DHURRAY_FUZZ_SECONDS=$(FUZZ_SECONDS))
	@cmake --build $(BUILD)/sanitized -j $(JOBS)

test-sanitized: sanitized ## Run the C++ tests and replay the fuzzers' corpus under ASan and UBSan
	ctest --test-dir $(BUILD)/sanitized -j $(JOBS) --output-on-failure

test-threads: ## Run the file, stream and network tests under ThreadSanitizer
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES) $(TEST_PACKAGES) clang-19 libclang-rt-19-dev
	@$(call configure,$(BUILD)/threads,$(SANITIZED_FLAGS) -DHURRAY_SANITIZE=thread)
	@cmake --build $(BUILD)/threads -j $(JOBS) --target io_tests net_tests
	ctest --test-dir $(BUILD)/threads -R '^(io|net)_tests$$' --output-on-failure

fuzz: sanitized ## Run each fuzzer for FUZZ_SECONDS
	ASAN_OPTIONS=allocator_may_return_null=1 cmake --build $(BUILD)/sanitized --target fuzz
