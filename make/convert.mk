# Real models that `hurray convert` has quantized, run by PyTorch and by conda-forge's llama.cpp.

LLAMA_CPP_ENV := $(BUILD)/llama-cpp-env
LLAMA_PERPLEXITY ?= $(LLAMA_CPP_ENV)/bin/llama-perplexity

.PHONY: test-quantized-models
FULL_CHECKS += test-quantized-models

$(LLAMA_CPP_ENV)/bin/llama-perplexity:
	"$(MICROMAMBA)" create --quiet --yes --override-channels -c conda-forge \
		-p "$(abspath $(LLAMA_CPP_ENV))" '$(GGML_CONDA_PACKAGE)'

# make/python.mk, which defines TORCH_PYTHON, is read after this file.
test-quantized-models: build $(LLAMA_PERPLEXITY) ## Measure the perplexity of a model that we quantized
	@$(MAKE) --no-print-directory $(TORCH_PYTHON)
	HURRAY_LLAMA_PERPLEXITY="$(abspath $(LLAMA_PERPLEXITY))" PYTHONPATH="$(abspath $(BUILD))/python" \
		$(TORCH_PYTHON) -m pytest -q -s python/tests/test_convert_perplexity.py
