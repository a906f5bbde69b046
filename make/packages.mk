# Installing, and the checks on other ways to link the libraries (docs/installing.md).

PREFIX ?= /usr/local
DEPENDENCY_SOURCES ?= $(BUILD)/sources

.PHONY: install test-embedded test-c-abi-peer
FULL_CHECKS += test-embedded

install: tools ## Install the libraries, the tools and the vectors under PREFIX
	cmake --install $(BUILD) --prefix "$(PREFIX)"

test-embedded: ## Build inside another project, by add_subdirectory and by FetchContent
	JOBS=$(JOBS) examples/checks/embedded.sh
	@scripts/packages.sh $(BUILD)/deps dpkg-dev
	examples/checks/debian_sources.sh "$(DEPENDENCY_SOURCES)"
	JOBS=$(JOBS) examples/checks/embedded.sh "$(DEPENDENCY_SOURCES)"

peers: test-c-abi-peer

test-c-abi-peer: peers-install ## Compare hurray.h and its behaviour with hurray-ffi's; needs cargo
	"$(PYTHON)" capi/abi/check_abi.py capi/include/hurray.h --same-as "$$("$(CARGO)" metadata \
	  --locked --format-version 1 --manifest-path $(PEERS_SOURCE)/rust/Cargo.toml | \
	  sed 's|.*"manifest_path":"\([^"]*/hurray-ffi-0.1.0\)/Cargo.toml".*|\1|')/include/hurray.h"
	$(CC) -std=c99 -pthread -Icapi/include capi/tests/standard_test.c -o $(PEERS)/standard_test \
	  -L$(PEERS) -lhurray_ffi -Wl,-rpath,"$(abspath $(PEERS))"
	$(PEERS)/standard_test --hurray-ffi
