#!/bin/sh
# Usage: dist.sh WORK_DIRECTORY
#
# Writes a release into dist/. `make dist` runs it with requirements-dist.txt's programs on the PATH.
set -eu

mkdir -p "$1"
work=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
version=$(sed -n 's/.* kVersion = "\(.*\)".*/\1/p' reference/include/hurray/core/version.hpp)
suite=hurray-conformance-$version-linux-$(uname -m)
vectors=hurray-vectors-$version

build=$work/build
stage=$work/stage
rm -rf "$stage"
mkdir -p "$stage/dist"
export CMAKE_TOOLCHAIN_FILE="$PWD/cmake/toolchains/zig.cmake" LDFLAGS=-s

# pack NAME: the staged folder NAME, as an archive.
pack() {
  tar -czf "$stage/dist/$1.tar.gz" -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner \
    --mode=u+w,go-w,a+rX "$1"
}

echo "== The source distribution and the wheel"
python -m build --no-isolation --skip-dependency-check --sdist --outdir "$stage/dist"
python -m build --no-isolation --skip-dependency-check --wheel --outdir "$stage" \
  -Cbuild-dir="$build" -Ccmake.define.CMAKE_INSTALL_MESSAGE=NEVER \
  -Ccmake.define.HURRAY_INSTALL_LICENCES=ON
auditwheel repair --plat "manylinux_2_17_$(uname -m)" --only-plat --wheel-dir "$stage/dist" \
  "$stage"/*.whl

# It has the wheel's programs. The static libraries would link only with zig's C++ library.
echo "== $suite"
cmake --install "$build" --component Unspecified --prefix "$stage/$suite" >/dev/null
mkdir -p "$stage/$suite/include" "$stage/$suite/lib"
cp capi/include/*.h conformance/adapters/include/*.h "$stage/$suite/include"
cp -P "$build"/lib/libhurray.so* "$stage/$suite/lib"
cp -R LICENSE README.md CHANGELOG.md docs "$stage/$suite/share/doc/hurray"
pack "$suite"

echo "== $vectors"
cp -R vectors/data "$stage/$vectors"
cp LICENSE "$stage/$vectors"
pack "$vectors"

(cd "$stage/dist" && sha256sum -- *) >"$stage/SHA256SUMS"
mkdir -p dist
rm -f dist/hurray-*.tar.gz dist/hurray_cpp-*
mv "$stage"/dist/* "$stage/SHA256SUMS" dist
rm -rf "$stage"
ls -l dist
