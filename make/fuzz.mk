# Fuzzing (docs/fuzzing.md). `make test-sanitized` has the brief runs.

FUZZ_SECONDS ?= 600
LLVM_COV ?= llvm-cov-19
LLVM_PROFDATA ?= llvm-profdata-19
LLVM_OBJCOPY ?= llvm-objcopy-19
LLVM_SYMBOLIZER ?= llvm-symbolizer-19

LONG_RUN_FLAGS = $(SANITIZED_FLAGS) $(FUZZER_FLAGS) -DHURRAY_BUILD_TESTS=OFF -DCMAKE_CXX_FLAGS=-O1 \
	-DHURRAY_FUZZ_GUIDANCE=-fsanitize=fuzzer-no-link -DHURRAY_FUZZ_SECONDS=$(FUZZ_SECONDS)
MEASURED = $(abspath $(BUILD))/fuzz-coverage
MEASURED_FLAGS = $(SANITIZED_FLAGS) -DHURRAY_BUILD_FUZZERS=ON -DHURRAY_BUILD_TESTS=OFF \
	-DCMAKE_CXX_FLAGS="-fprofile-instr-generate -fcoverage-mapping" -DCMAKE_EXE_LINKER_FLAGS=-no-pie \
	-DHURRAY_FUZZ_FOUND="$(abspath $(BUILD))/fuzz/fuzz/found"

.PHONY: fuzz fuzz-coverage fuzz-merge
FULL_CHECKS += fuzz-coverage

fuzz: clang-packages ## Run each fuzzer, or that named by FUZZER, for FUZZ_SECONDS
	@$(call configure,$(BUILD)/fuzz,$(LONG_RUN_FLAGS))
	cmake --build $(BUILD)/fuzz -j $(JOBS) --target fuzz$(FUZZER:%=_%)

fuzz-coverage: clang-packages ## Measure the parsers' branches that the fuzzers' inputs reach
	@scripts/packages.sh $(BUILD)/deps llvm-19
	@$(call configure,$(MEASURED),$(MEASURED_FLAGS))
	@rm -rf $(MEASURED)/profiles
	@LLVM_PROFILE_FILE=$(MEASURED)/profiles/%p.profraw \
		cmake --build $(MEASURED) -j $(JOBS) --target fuzz_replay
	@$(LLVM_PROFDATA) merge -o $(MEASURED)/all.profdata $(MEASURED)/profiles
	$(PYTHON) fuzz/branches.py $(LLVM_COV) $(MEASURED)/bin/hurray-fuzz $(MEASURED)/all.profdata

# In the unoptimised build, whose edges are the source's branches.
fuzz-merge: clang-packages ## Add to fuzz/corpus what `make fuzz` found that reaches new parsing code
	@scripts/packages.sh $(BUILD)/deps llvm-19
	@$(call configure,$(MEASURED),$(MEASURED_FLAGS))
	@LLVM_PROFILE_FILE=/dev/null cmake --build $(MEASURED) -j $(JOBS) --target fuzz_trace
	$(PYTHON) -B fuzz/merge.py $(LLVM_OBJCOPY) $(LLVM_SYMBOLIZER) $(MEASURED)/bin/hurray-fuzz \
		$(MEASURED)/fuzz/traces
