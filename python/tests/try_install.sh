#!/bin/sh
# Usage: try_install.sh PYTHON REQUIREMENT
#
# Installs REQUIREMENT (a wheel, a source tree or a git URL) in a new environment outside the
# checkout, and tries the import and the three commands there.
set -eu

scripts=$(cd "$(dirname "$0")/../../scripts" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH

"$scripts/venv.sh" "$1" env
# A wheel must install with no compiler of any kind in reach.
case $2 in *.whl) tools=$scratch/env/bin ;; *) tools=$PATH ;; esac
PATH=$tools env/bin/python -m pip install --quiet --disable-pip-version-check --no-compile "$2"

env/bin/python - <<'PYTHON'
import importlib.metadata, pathlib, sys
import hurray, hurray.vectors, numpy

package = pathlib.Path(hurray.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert importlib.metadata.version("hurray-cpp") == hurray.__version__
assert len(hurray.Tensor(bytes(192), hurray.float32, [3, 4]).descriptor.encode()) == 61
hurray.save("a.hrry", {"x": numpy.arange(6.0)})
assert hurray.load("a.hrry")["x"].to_numpy().tolist() == [0, 1, 2, 3, 4, 5]
PYTHON

env/bin/hurray convert a.hrry a.npz
env/bin/hurray-inspect --validate a.hrry
env/bin/hurray-conformance run >summary || { cat summary; exit 1; }
grep -B 1 '^Conforms at Level' summary

if command -v readelf >/dev/null; then
  find env/lib -type f -path '*/hurray/*' \( -name '*.so' -o -perm -u+x \) \
    -exec readelf -d {} + 2>/dev/null | grep NEEDED >needed
  if grep -Ev 'lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux' needed; then
    echo "error: the package needs those libraries at run time" >&2
    exit 1
  fi
fi
echo "$2 installs and works"
