# Grades the authors' released implementation, installed from its registries (docs/findings.md).

CARGO ?= cargo
PEERS := $(BUILD)/peers
PEERS_SOURCE := conformance/adapters/peers
PEERS_ADAPTER := --adapter $(PEERS)/libhurray_rust_adapter.so
PEERS_PACKAGE := --python hurray --interpreter $(PEERS)/venv/bin/python

# The C ABI shows a descriptor's type and layout, but none of its optional sections.
PEERS_LIBRARY := --library $(PEERS)/libhurray_ffi.so --features "layout.block_paged \
	layout.composite layout.hilbert $(addprefix type.,float8_e4m3 float8_e5m2 float8_e8m0 \
	float4_e2m1 float6_e2m3 float6_e3m2 float128 int4 uint4 int2 uint2 complex64 complex128)"

# peers_run(name, testee): a run that matches its list has shown each finding that the list heads.
# One that does not is remembered, so that every report is still written.
peers_run = echo; $(BUILD)/bin/hurray-conformance run $(2) \
	--known-failures conformance/known-failures/$(1).txt \
	--json $(PEERS)/$(1).json --html $(PEERS)/$(1).html && { echo "Its deviations:"; \
	sed -n 's/^\#\# /  - /p' conformance/known-failures/$(1).txt; } || status=1

# peers_rulings(check or write): the outcomes that docs/rulings.md states.
peers_rulings = "$(PYTHON)" scripts/rulings.py $(1) $(BUILD)/bin/hurray-conformance \
	$(PEERS)/venv/bin/python -- $(PEERS_ADAPTER) -- $(PEERS_LIBRARY) -- $(PEERS_PACKAGE)

.PHONY: peers peers-install rulings
FULL_CHECKS += peers

peers-install:
	@command -v "$(CARGO)" >/dev/null || { \
	  echo "error: make peers needs Rust's cargo: get it from https://rustup.rs, or set CARGO" >&2; \
	  exit 1; }
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || { \
	  echo "error: make peers needs Python 3.10 or later: install it, or set PYTHON" >&2; exit 1; }
	"$(CARGO)" build --locked --release --workspace \
	  --manifest-path $(PEERS_SOURCE)/rust/Cargo.toml --target-dir $(PEERS)/cargo
	@ln -sf cargo/release/libpeer_ffi.so $(PEERS)/libhurray_ffi.so
	@ln -sf cargo/release/libpeer_adapter.so $(PEERS)/libhurray_rust_adapter.so
	@scripts/venv.sh "$(PYTHON)" $(PEERS)/venv
	$(PEERS)/venv/bin/python -m pip install --quiet -r $(PEERS_SOURCE)/python/requirements.txt

peers: peers-install tools ## Grade the authors' Rust crates and Python package; needs cargo
	@status=0; export RUST_BACKTRACE=0; \
	$(call peers_run,hurray-ffi,$(PEERS_LIBRARY)); \
	$(call peers_run,hurray-rust,$(PEERS_ADAPTER)); \
	$(call peers_run,pyhurray,$(PEERS_PACKAGE)); \
	echo; $(BUILD)/bin/hurray-conformance matrix --profile interop $(PEERS_ADAPTER) $(PEERS_PACKAGE) \
	  --json $(PEERS)/matrix.json --html $(PEERS)/matrix.html || status=1; \
	$(call peers_rulings,check) || status=1; \
	echo; rm -rf $(PEERS)/fuzz; $(BUILD)/bin/hurray-conformance fuzz $(PEERS_ADAPTER) --count 5000 --max-memory 512 \
	  --known-failures conformance/known-failures/hurray-rust-fuzz.txt -o $(PEERS)/fuzz || status=1; \
	echo; echo "The reports are in $(PEERS)/, and docs/findings.md explains each deviation."; \
	if [ $$status = 0 ]; then \
	  echo "Every result is as conformance/known-failures/ and docs/rulings.md expect."; \
	else \
	  echo "error: a result above is not as conformance/known-failures/ or docs/rulings.md expects" >&2; \
	fi; \
	exit $$status

rulings: peers-install tools ## Measure the examples of docs/rulings.md again; needs cargo
	@$(call peers_rulings,write)
