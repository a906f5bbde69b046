#!/bin/sh
# Usage: try_dist.sh OLD_GLIBC_DIRECTORY
#
# Tries each file in dist/, outside the checkout. `make test-dist` runs it with
# requirements-dist.txt's programs on the PATH.
set -eu

glibc=$1
root=$(cd "$(dirname "$0")/.." && pwd)
python=$(command -v python)
(cd "$root/dist" && sha256sum --check --quiet SHA256SUMS)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# unpack PATTERN DIRECTORY
unpack() {
  mkdir "$2"
  # shellcheck disable=SC2086
  tar -xzf "$root"/dist/$1 -C "$2" --strip-components=1
}

# grade VERDICT OPTION...: runs the archive's runner by a link, with an empty environment.
grade() {
  verdict=$1
  shift
  env -i ./runner run "$@" >summary && grep "$verdict" summary || { cat summary; exit 1; }
}

echo "== The archive, on glibc 2.17"
suite="$scratch/the suite's földer"
unpack 'hurray-conformance-*.tar.gz' "$suite"
ln -s "$suite/bin/hurray-conformance" runner
# Each program gets the old loader, which finds libraries nowhere but beside itself.
for program in "$suite"/bin/* "$suite/libexec/hurray/hurray-host" \
  "$suite/libexec/hurray/reference-server"; do
  patchelf --set-interpreter "$glibc/ld-2.17.so" "$program"
  patchelf --force-rpath --set-rpath "$glibc" --no-default-lib "$program"
  LD_TRACE_LOADED_OBJECTS=1 "$program" | grep -qF "libc.so.6 => $glibc/"
done
grade '^Conforms at Level 3'
grade '^Conforms' --library "$suite/lib/libhurray.so" --features all
"$suite/bin/hurray-inspect" --validate "$suite/share/hurray/vectors/network/fixture.hrry"

echo "== Its starters"
starters=$suite/share/hurray/starters
python-zig cc -target "$(uname -m)-linux-gnu.2.17" -O1 -shared -fPIC -I "$suite/include" \
  "$starters"/c/*.c -o starter.so
grade 'Verdict  *Descriptors' --adapter starter.so
grade ' 0 fail' --command "\"$python\" -B \"$starters/python/adapter.py\"" --case descriptor/example

echo "== The vectors alone"
unpack 'hurray-vectors-*.tar.gz' vectors
diff -r --exclude=LICENSE vectors "$suite/share/hurray/vectors"
grade ' 0 fail' --vectors vectors --case descriptor/example

echo "== The wheel"
auditwheel show "$root"/dist/*manylinux*.whl | tr '\n' ' ' | grep -o 'platform tag: "manylinux_2_17[^"]*"'
"$root/python/tests/try_install.sh" "$python" "$root"/dist/*manylinux*.whl

echo "== The archive's Python testee, on the wheel"
python -m venv env
env/bin/python -m pip install --quiet --disable-pip-version-check "$root"/dist/*manylinux*.whl
grade '^Conforms' --python hurray --interpreter env/bin/python

echo "== The licences of what both contain"
licences=share/doc/hurray/licenses
for name in asio CLI11 fmt highway json libcxx pybind11; do
  grep -rqiE 'permission is hereby granted|redistribution' "$suite/$licences/$name"
done
diff -r "$suite/$licences" env/lib/*/site-packages/hurray/_native/$licences

echo "== A daemon thread that is inside the wheel's library at exit"
env/bin/python - <<'PYTHON'
import threading, time
import hurray, numpy

def convert():
    while True:
        hurray.to_layout(numpy.ones((64, 64)), "csr")

for _ in range(4):
    threading.Thread(target=convert, daemon=True).start()
time.sleep(0.5)
PYTHON

echo "== The source distribution"
# Whether a file is missing shows as well without optimisation, in a third of the time.
export SKBUILD_CMAKE_BUILD_TYPE=None
"$root/python/tests/try_install.sh" "$python" "$root"/dist/hurray_cpp-*.tar.gz
