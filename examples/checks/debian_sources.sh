#!/bin/sh
# Usage: debian_sources.sh DIRECTORY
#
# Unpacks Debian's sources of the tools' dependencies, for embedded.sh. It asks the mirrors that apt
# is set up with, and changes nothing in the system.
set -eu

if [ -d "$1/nlohmann_json" ] && [ -d "$1/CLI11" ] && [ -d "$1/fmt" ]; then exit 0; fi
command -v apt-get >/dev/null || {
  echo "error: without apt, put the sources of nlohmann_json, CLI11 and fmt in $1" >&2
  exit 1
}
echo "Fetching the sources of nlohmann_json, CLI11 and fmt with apt."
mkdir -p "$1/apt/lists/partial" "$1/apt/none"
cd "$1"
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' | sort -u >apt/sources.list
private_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none" \
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o Debug::NoLocking=1 "$@"
}
private_apt update
for pair in nlohmann-json3:nlohmann_json cli11:CLI11 fmtlib:fmt; do
  private_apt source --download-only "${pair%:*}" >/dev/null
  rm -rf "${pair#*:}"
  dpkg-source -x "${pair%:*}"_*.dsc "${pair#*:}" >/dev/null 2>&1
done
rm -rf apt ./*.dsc ./*.tar.*
