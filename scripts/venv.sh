#!/bin/sh
# Usage: venv.sh PYTHON DIRECTORY
#
# Makes a virtual environment with pip in it. Debian's Python cannot do that until python3-venv is
# installed; a user who cannot install it gets pip from Debian's wheel instead.
set -eu

python=$1
directory=$2
"$directory/bin/python" -m pip --version >/dev/null 2>&1 && exit 0
"$python" -m venv "$directory" >/dev/null 2>&1 && exit 0

"$(dirname "$0")/packages.sh" "$directory/deps" python3-pip-whl
"$python" -m venv --without-pip "$directory"
for wheel in "$directory"/deps/usr/share/python-wheels/pip-*.whl /usr/share/python-wheels/pip-*.whl; do
  [ -e "$wheel" ] && exec "$directory/bin/python" "$wheel/pip" install --quiet "$wheel"
done
echo "error: $python cannot make a virtual environment with pip; install python3-venv" >&2
exit 1
