#!/bin/sh
# Usage: embedded.sh [SOURCES]
#
# Builds examples/embedded with no package to be found. With no argument that is add_subdirectory
# and the libraries alone. SOURCES has the directories nlohmann_json, CLI11 and fmt: then hurray and
# those come through FetchContent, and the tools are built and run too.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "error: $1" >&2
  exit 1
}

sources=${1:+$(cd "$1" && pwd)}
if [ -n "$sources" ]; then
  set -- -DUSE_FETCHCONTENT=ON -DHURRAY_BUILD_TOOLS=ON \
    "-DFETCHCONTENT_SOURCE_DIR_NLOHMANN_JSON=$sources/nlohmann_json" \
    "-DFETCHCONTENT_SOURCE_DIR_CLI11=$sources/CLI11" "-DFETCHCONTENT_SOURCE_DIR_FMT=$sources/fmt"
fi
cmake -S "$root/examples/embedded" -B "$scratch/build" --no-warn-unused-cli \
  -DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=NEVER -DFETCHCONTENT_FULLY_DISCONNECTED=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON -DHURRAY_UNITY_BUILD=ON "$@" >/dev/null
cmake --build "$scratch/build" -j "${JOBS:-2}" >/dev/null
ctest --test-dir "$scratch/build" --output-on-failure --no-tests=error

if [ -n "$sources" ]; then
  [ -s "$scratch/build/conformance.json" ] || fail "the suite did not run"
else
  built=$(find "$scratch/build" -name 'libhurray.so*' -o -name 'hurray-*' -type f -o -name _deps)
  [ -z "$built" ] || fail "more was built than is linked: $built"
  cmake --install "$scratch/build" --prefix "$scratch/prefix" >/dev/null
  [ ! -e "$scratch/prefix" ] || fail "hurray added files to its parent's installation"
fi
