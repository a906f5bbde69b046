# CUDA's compiler, and the checks that need a GPU (docs/devices.md).

CUDA_TOOLKIT := $(abspath $(BUILD))/deps/cuda
CUDA_PACKAGES := cuda-version=13.0 cuda-nvcc-tools=13.0.88 cuda-nvcc-impl=13.0.88 \
	cuda-cudart-dev=13.0.96

# Once it is installed, every later `make` builds with it, the wheel's build too.
ifneq ($(wildcard $(CUDA_TOOLKIT)/bin/nvcc),)
export CUDACXX ?= $(CUDA_TOOLKIT)/bin/nvcc
endif

.PHONY: cuda-toolkit test-gpu

cuda-toolkit: $(CUDA_TOOLKIT)/bin/nvcc ## Install nvcc from conda-forge into build/deps; needs micromamba

$(CUDA_TOOLKIT)/bin/nvcc:
	scripts/conda_env.sh "$(CUDA_TOOLKIT)" -r "$(CUDA_TOOLKIT)-cache" $(CUDA_PACKAGES)
	@rm -rf "$(CUDA_TOOLKIT)-cache"
	@test ! -f $(BUILD)/CMakeCache.txt || CUDACXX="$@" cmake $(BUILD) >/dev/null

test-gpu: ## Build and run the GPU checks and benchmarks; needs CMake, nvcc and PyTorch
	PYTHON="$(PYTHON)" JOBS=$(JOBS) scripts/gpu_checks.sh $(BUILD)/gpu
