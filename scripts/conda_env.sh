#!/bin/sh
# Usage: conda_env.sh DIRECTORY PACKAGE...
#
# Installs conda-forge's packages in DIRECTORY, unless that exists.
set -eu

directory=$1
shift
[ ! -d "$directory" ] || exit 0
command -v "${MICROMAMBA:=micromamba}" >/dev/null || {
  echo "error: this needs micromamba, for conda-forge's $*: install it, or set MICROMAMBA" >&2
  exit 1
}
"$MICROMAMBA" create --quiet --yes --override-channels -c conda-forge -p "$directory" "$@" || {
  rm -rf "$directory"
  exit 1
}
