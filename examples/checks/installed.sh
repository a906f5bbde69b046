#!/bin/sh
# Usage: installed.sh BUILD
#
# Installs BUILD outside the checkout, moves the result, and uses it as a third party would.
# shellcheck disable=SC2046,SC2086
set -eu
: "${CC:=cc}" "${CXX:=c++}" "${CFLAGS:=}" "${CXXFLAGS:=}" "${CMAKE:=cmake}" "${CTEST:=ctest}"

examples=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "error: $1" >&2
  exit 1
}

"$CMAKE" --install "$build" --prefix "$scratch/first" >/dev/null
mv first prefix
prefix=$scratch/prefix
cp -R "$examples/c" "$examples/cpp" "$examples/checks/suite" .
export PKG_CONFIG_PATH="$(dirname "$(find "$prefix" -name hurray.pc)")"
lib=$(dirname "$PKG_CONFIG_PATH")
[ -z "$(find "$prefix" -type l -lname '/*')" ] || fail "a link leaves the installed tree"
if grep -rF -e "$build/" -e "$(dirname "$examples")/" "$lib/cmake" "$lib/pkgconfig"; then
  fail "a package file names the checkout"
fi

echo "== find_package"
for project in c cpp suite; do
  "$CMAKE" -S $project -B $project/build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  "$CMAKE" --build $project/build >/dev/null
  "$CTEST" --test-dir $project/build --output-on-failure --no-tests=error
done
[ -s c/build/conformance.json ] || fail "the suite did not run in the C project"
readelf -d c/build/save_and_load_shared | grep -F '[libhurray.so.0]' || fail "no soname"
if readelf -d c/build/save_and_load_static | grep -F libhurray; then fail "not static"; fi

echo "== pkg-config"
$CC $CFLAGS c/save_and_load.c -o shared $(pkg-config --cflags --libs hurray) -Wl,-rpath,"$lib"
./shared shared.hrry
rm "$lib"/libhurray.so*
$CC $CFLAGS c/save_and_load.c -o static $(pkg-config --static --cflags --libs hurray)
./static static.hrry
$CXX $CXXFLAGS -std=c++20 cpp/quantize_and_stream.cpp -o cxx \
  $(pkg-config --cflags --libs hurray-reference)
./cxx

echo "== the installed tools"
"$prefix/bin/hurray-inspect" --validate static.hrry
"$prefix/bin/hurray-conformance" run --case '*/example' --case tensor/type --case file/kv
