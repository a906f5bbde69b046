#!/bin/sh
# Usage: gpu_checks.sh [BUILD_DIRECTORY]
#
# Builds and runs everything that needs a GPU, with no network (docs/devices.md). It needs CMake,
# a C++ compiler and nvcc; for the Python part, PYTHON with PyTorch, pybind11, NumPy and ml_dtypes.
# Exits 0 if every step passed, 1 if one failed, and otherwise 77: something was skipped.
set -eu
cd "$(dirname "$0")/.."

build=${1:-build/gpu}
python=${PYTHON:-python3}
summary=
status=0

note() { summary="$summary
  $1"; }

skip() {
  note "skipped  $1: $2"
  [ $status = 1 ] || status=77
}

# step NAME COMMAND...: the command says "skipped" by exiting 77.
step() {
  name=$1
  shift
  printf '\n== %s\n' "$name"
  { code=0; "$@" 2>&1 || code=$?; echo $code >"$build/status"; } | tee "$build/step.log"
  case $(cat "$build/status") in
    0) note "passed   $name" ;;
    77) skip "$name" "$(sed -n 's/^skipped: //p' "$build/step.log" | tail -n 1)" ;;
    *) note "FAILED   $name"; status=1 ;;
  esac
  lines=$(grep -E '^(ratio|skipped  |FAILED|SKIPPED)' "$build/step.log" | cut -c 1-200)
  [ -n "$lines" ] || return 0
  note "$(echo "$lines" | sed 's/^/         /; 2,$s/^/  /')"
}

with_python=OFF
if missing=$("$python" -c 'import os, sysconfig, torch, pybind11, numpy, ml_dtypes
os.stat(sysconfig.get_path("include") + "/Python.h")' 2>&1); then
  with_python=ON
  python=$("$python" -c 'import sys; print(sys.executable)')
fi

# Machine code for this GPU alone is the quickest to build.
capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .)
case $capability in '' | *[!0-9]*) ;; *) export CUDAARCHS="${CUDAARCHS:-$capability}" ;; esac

generator=
if [ ! -f "$build/CMakeCache.txt" ] && command -v ninja >/dev/null; then generator=-GNinja; fi
cmake -S . -B "$build" $generator -DFETCHCONTENT_FULLY_DISCONNECTED=ON -DHURRAY_UNITY_BUILD=ON \
  -DHURRAY_BUILD_TOOLS=OFF -DHURRAY_BUILD_TESTS=OFF -DHURRAY_INSTALL=OFF -DHURRAY_HIGHWAY=OFF \
  -DHURRAY_OPENCL=OFF -DHURRAY_BUILD_DEVICE_CHECKS=ON \
  -DHURRAY_BUILD_PYTHON=$with_python -DPython_EXECUTABLE="$python"
cmake --build "$build" -j "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
build=$(cd "$build" && pwd)

step "the device contract on CUDA" "$build/tests/device_checks" cuda
step "dequantization's bandwidth" "$build/tests/device_bandwidth" cuda

if [ $with_python = ON ]; then
  export PYTHONPATH="$build/python"
  step "file to GPU" "$python" python/benchmarks/load_to_device.py
  if ! reason=$("$python" -c 'import pytest, torch, hurray
hurray.zeros([1], device="cuda"), torch.zeros(1, device="cuda")' 2>&1); then
    skip "Python and PyTorch" "$(echo "$reason" | tail -n 1)"
  else
    step "Python and PyTorch" "$python" -m pytest -q -p no:cacheprovider -k 'not opencl' \
      python/tests/test_devices.py
  fi
else
  skip "Python, PyTorch and file to GPU" "$(echo "$missing" | tail -n 1)"
fi

sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer) || sanitizer=
if [ -z "$sanitizer" ]; then
  skip compute-sanitizer "it is not on the PATH"
elif ! "$build/tests/device_checks" cuda Memory.HostAccess >/dev/null; then
  skip compute-sanitizer "the checks do not run without it"
else
  # The checks make the driver refuse things on purpose, so its refusals are not counted.
  step "compute-sanitizer's memcheck" "$sanitizer" --tool memcheck --error-exitcode 1 \
    --report-api-errors no "$build/tests/device_checks" cuda --serialized
  # Only NF4's kernels use shared memory.
  step "compute-sanitizer's racecheck" "$sanitizer" --tool racecheck --error-exitcode 1 \
    "$build/tests/device_checks" cuda --serialized Dequantize.Nf4
fi

printf '\n== Summary%s\n' "$summary"
exit $status
