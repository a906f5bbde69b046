#!/bin/sh
# Usage: cross_test.sh BUILD TRIPLET QEMU_NAME
#
# Cross-compiles the libraries, the host and the reference adapter, and has BUILD's runner grade
# them under qemu-user: the adapter as strictly as the reference, and libhurray through the C ABI.
set -eu

build=$1
triplet=$2
qemu=qemu-$3
cross=$build/cross/$triplet

if ! command -v "$triplet-g++" >/dev/null || ! command -v "$qemu" >/dev/null; then
  "$(dirname "$0")/packages.sh" "$build/deps" "g++-$triplet" qemu-user
fi
for program in "$triplet-g++" "$qemu"; do
  command -v "$program" >/dev/null || {
    echo "error: $program is missing: install Debian's g++-$triplet and qemu-user" >&2
    exit 1
  }
done

# Of these architectures, only 64-bit Arm has fast paths.
case $triplet in aarch64-*) highway=ON ;; *) highway=OFF ;; esac

echo "== $triplet"
# -Wno-psabi silences 32-bit Arm's notes on a change of calling convention in GCC 7.
cmake -S "$(dirname "$0")/.." -B "$cross" -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_SYSTEM_PROCESSOR="${triplet%%-*}" -DCMAKE_C_COMPILER="$triplet-gcc" \
  -DCMAKE_CXX_COMPILER="$triplet-g++" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-Wno-psabi \
  -DHURRAY_BUILD_TOOLS=OFF -DHURRAY_BUILD_TESTS=OFF -DHURRAY_BUILD_HOST=ON \
  -DHURRAY_HIGHWAY=$highway -DHURRAY_UNITY_BUILD=ON -DHURRAY_WARNINGS_AS_ERRORS=ON >/dev/null
cmake --build "$cross" -j "${JOBS:-2}" >/dev/null

emulate="$qemu -L /usr/$triplet"
if [ $highway = ON ]; then
  root=$(dirname "$0")/..
  gtest=/usr/src/googletest/googletest
  [ -d $gtest ] || "$root/scripts/packages.sh" "$build/deps" googletest
  "$triplet-g++" -std=c++20 -ffp-contract=off -DHURRAY_SOURCE_DIR='""' -I$gtest -I$gtest/include \
    -I"$root/reference/include" -I"$root/reference" -I"$root/reference/spec" -I"$root/reference/tests" \
    "$root"/reference/tests/fast/*.cpp "$root/reference/tests/support/support.cpp" \
    $gtest/src/gtest-all.cc $gtest/src/gtest_main.cc "$cross/lib/libhurray_reference.a" \
    -o "$cross/fast_tests"
  $emulate "$cross/fast_tests" --gtest_brief=1
fi

host="$emulate '$cross/libexec/hurray/hurray-host'"
"$build/bin/hurray-conformance" run --as-reference --timeout 120 --json "$cross/reference.json" \
  --command "$host --adapter '$cross/libexec/hurray/reference-adapter.so'"
"$build/bin/hurray-conformance" run --features all --timeout 120 --json "$cross/libhurray.json" \
  --command "$host --library '$cross/lib/libhurray.so'"
