# Other systems, processors and compilers (docs/installing.md).

CROSS := $(BUILD)/cross
QEMU_PRESETS ?= aarch64 armhf s390x
QEMU_COMPILERS := $(addprefix g++-,aarch64-linux-gnu arm-linux-gnueabihf s390x-linux-gnu)
# Without optimisation, a check compiles in a third of the time. MinGW is the exception: its linker
# takes minutes over functions that were not inlined.
UNOPTIMISED := -DCMAKE_BUILD_TYPE=None
NATIVE_RUNNER = -DHURRAY_NATIVE_RUNNER="$(abspath $(BUILD))/bin/hurray-conformance"

# cross_build(preset, flags): builds one of CMakePresets.json's in $(CROSS)/preset.
cross_build = $(call configure,$(CROSS)/$(1),--preset $(1) \
	-DHURRAY_WARNINGS_AS_ERRORS=ON $(2)) && cmake --build $(CROSS)/$(1) -j $(JOBS)
# cross_test(preset): runs what conformance/cross/CMakeLists.txt lists.
cross_test = ctest --test-dir $(CROSS)/$(1) -j $(JOBS) --output-on-failure

.PHONY: test-portability test-windows
FULL_CHECKS += test-portability test-windows

test-portability: tools ## Grade the reference on aarch64, armhf and s390x, under qemu-user
	@scripts/packages.sh $(BUILD)/deps $(QEMU_COMPILERS) qemu-user googletest
	@set -e; for preset in $(QEMU_PRESETS); do \
	  $(call cross_build,$$preset,$(UNOPTIMISED) $(NATIVE_RUNNER)) || exit; $(call cross_test,$$preset); \
	done

test-windows: tools ## Build for Windows with MinGW-w64, and test that under Wine
	@scripts/packages.sh $(BUILD)/deps g++-mingw-w64-x86-64-posix wine wine64 googletest
	@$(call cross_build,windows,-DCMAKE_CXX_FLAGS_RELEASE=-O1 $(NATIVE_RUNNER))
	scripts/with_wine.sh $(CROSS)/wine $(call cross_test,windows)
