# The vectors on other architectures, under qemu-user (docs/installing.md).

# Each is a GNU triplet and qemu's name for it: 64-bit Arm, 32-bit Arm, and big-endian s390x.
CROSS_TARGETS ?= aarch64-linux-gnu:aarch64 arm-linux-gnueabihf:arm s390x-linux-gnu:s390x

.PHONY: test-portability
FULL_CHECKS += test-portability

test-portability: tools ## Grade the reference on aarch64, armhf and s390x, under qemu-user
	@set -e; for target in $(CROSS_TARGETS); do \
	  JOBS=$(JOBS) scripts/cross_test.sh $(BUILD) "$${target%:*}" "$${target#*:}"; \
	done
