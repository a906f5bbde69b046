# What a release hands out, and the build for macOS. Both use PyPI's zig (docs/installing.md).

DIST_ENV := $(abspath $(BUILD))/dist-env
OLD_GLIBC := $(abspath $(BUILD))/deps/glibc-2.17
MACOS_PYTHON := $(abspath $(BUILD))/deps/python-macos
DIST_PYTHON_VERSION = $$("$(DIST_ENV)/bin/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
# The script that starts zig is written anew for each build, so ccache must go by its text.
with_zig = export PATH="$(DIST_ENV)/bin:$$PATH" CCACHE_COMPILERCHECK=content \
	CMAKE_PREFIX_PATH="$(abspath $(BUILD))/deps/usr" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS);

.PHONY: dist dist-tools test-dist test-macos
FULL_CHECKS += test-macos test-dist

dist-tools:
	@scripts/venv.sh "$(PYTHON)" "$(DIST_ENV)"
	@"$(DIST_ENV)/bin/python" -m pip install --quiet -r requirements-dist.txt
	@scripts/packages.sh $(BUILD)/deps $(TOOL_PACKAGES) opencl-c-headers libucx-dev

dist: dist-tools ## Write the release's archive, wheel, source distribution and vectors into dist/
	@$(with_zig) scripts/dist.sh "$(CROSS)/dist"

test-dist: dist ## Try each of those outside the checkout, the archive on glibc 2.17; needs micromamba
	@scripts/conda_env.sh "$(OLD_GLIBC)" sysroot_linux-64=2.17
	@$(with_zig) scripts/try_dist.sh "$(OLD_GLIBC)"/*/sysroot/lib64

test-macos: dist-tools ## Compile and link everything for arm64 macOS; needs micromamba
	@scripts/conda_env.sh "$(MACOS_PYTHON)" --platform osx-arm64 --no-deps python=$(DIST_PYTHON_VERSION)
	@$(with_zig) $(call cross_build,macos,$(UNOPTIMISED) -DHURRAY_BUILD_PYTHON=ON \
		-DPython_EXECUTABLE="$(DIST_ENV)/bin/python" \
		-DPython_INCLUDE_DIR="$(MACOS_PYTHON)/include/python$(DIST_PYTHON_VERSION)")
