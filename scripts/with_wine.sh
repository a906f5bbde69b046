#!/bin/sh
# Usage: with_wine.sh DIRECTORY COMMAND...
#
# Runs COMMAND with a Wine of its own in DIRECTORY, which is started first and stopped afterwards.
# The runner ends every process that a testee leaves behind, so Wine's server must not be one.
set -eu

mkdir -p "$1"
WINEPREFIX=$(cd "$1" && pwd)
shift
# Wine decodes file names by the locale. The overrides keep it from fetching Mono and Gecko.
export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8 WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
unset DISPLAY

wineserver --persistent
trap 'wineserver --kill' EXIT
trap 'exit 130' INT TERM
wine wineboot >/dev/null 2>&1
"$@"
