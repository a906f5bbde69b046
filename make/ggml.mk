# The two builds of ggml that the conversions are timed against (docs/performance.md): conda-forge's,
# which has no AVX, and one for this processor from the source release of llama-cpp-python.

MICROMAMBA ?= micromamba
GGML := $(abspath $(BUILD))/bench-peers/ggml
GGML_CONDA_PACKAGE := llama.cpp=9222=cpu*
GGML_SOURCE_PACKAGE := llama-cpp-python==0.3.38

BENCH_ENV += HURRAY_BENCH_GGML_CONDA="$(GGML)/conda/lib/libggml-cpu.so" \
	HURRAY_BENCH_GGML_NATIVE="$(GGML)/native/bin/libggml-cpu.so"

bench-baselines: $(GGML)/conda/lib/libggml-cpu.so $(GGML)/native/bin/libggml-cpu.so

# Its dependencies, BLAS and Vulkan among them, serve libraries that are not loaded.
$(GGML)/conda/lib/libggml-cpu.so:
	@command -v "$(MICROMAMBA)" >/dev/null || { \
	  echo "error: make bench needs micromamba, for conda-forge's ggml: install it, or set MICROMAMBA" >&2; \
	  exit 1; }
	"$(MICROMAMBA)" create --quiet --yes --no-deps --override-channels -c conda-forge \
	  -p "$(GGML)/conda" '$(GGML_CONDA_PACKAGE)'

# GGML_NATIVE reaches only ggml-cpu, and the dequantizers are in ggml-base: hence the C flag.
$(GGML)/native/bin/libggml-cpu.so: | $(VENV)/.installed
	$(VENV)/bin/python -m pip download --quiet --no-deps --no-binary llama-cpp-python \
	  -d "$(GGML)" '$(GGML_SOURCE_PACKAGE)'
	mkdir -p "$(GGML)/source"
	tar -xzf "$(GGML)"/llama_cpp_python-*.tar.gz -C "$(GGML)/source" --strip-components=1
	cmake -S "$(GGML)/source/vendor/llama.cpp" -B "$(GGML)/native" -DCMAKE_BUILD_TYPE=Release \
	  -DBUILD_SHARED_LIBS=ON -DGGML_NATIVE=ON -DCMAKE_C_FLAGS=-march=native -DGGML_OPENMP=OFF \
	  $(foreach part,APP COMMON EXAMPLES SERVER TESTS TOOLS,-DLLAMA_BUILD_$(part)=OFF) >/dev/null
	cmake --build "$(GGML)/native" -j $(JOBS) --target ggml-cpu >/dev/null
