# The benchmarks (docs/performance.md).

BENCH := $(abspath $(BUILD))/bench-peers
BENCH_FILTER ?= .
TEST_PACKAGES += libbenchmark-dev

# Each baseline adds what gets it to bench-baselines, and where it is to BENCH_ENV.
BENCH_ENV += HURRAY_BENCH_PEER="$(BENCH)/cargo/release/libpeer_bench.so"

.PHONY: bench bench-baselines bench-calls bench-models bench-native bench-rust

bench-rust:
	@command -v "$(CARGO)" >/dev/null || { \
	  echo "error: make bench needs Rust's cargo: get it from https://rustup.rs, or set CARGO" >&2; \
	  exit 1; }
	"$(CARGO)" build --locked --release --manifest-path bench/peer/Cargo.toml \
	  --target-dir "$(BENCH)/cargo"

bench-baselines: bench-rust

bench-native: build bench-baselines
	@cmake --build $(BUILD) -j $(JOBS) --target hurray-bench
	$(BENCH_ENV) $(BUILD)/bin/hurray-bench --benchmark_filter='$(BENCH_FILTER)' $(BUILD)/bench.json

# The Makefile reads python.mk after this file, so its variables cannot name a prerequisite here.
bench-models: build pyhurray-env
	"$(VENV_PYTHON)" bench/model_files.py --pyhurray "$(PYHURRAY_PYTHON)" --json $(BUILD)/bench.json

bench-calls: build
	"$(VENV_PYTHON)" bench/python_calls.py --filter '$(BENCH_FILTER)' --json $(BUILD)/bench.json

bench: bench-native bench-models bench-calls ## Time us beside each baseline, into build/bench.json; needs cargo
	@"$(VENV_PYTHON)" bench/table.py $(BUILD)/bench.json
