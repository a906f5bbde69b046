#!/bin/sh
# Usage: packages.sh DIRECTORY PACKAGE...
#
# Gets the Debian packages that are missing: into the system when run by root, and otherwise the
# libraries among them unpacked below DIRECTORY, where CMake is told to look. It never raises its
# own rights. Where neither works, CMake downloads pinned releases or says what it lacks.
set -eu

private=$1
shift
command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || exit 0

installed() {
  [ -e "$private/$1.unpacked" ] ||
    dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q ' installed$'
}

missing=
for package in "$@"; do
  installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
  echo "Installing with apt:$missing"
  apt="env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300"
  $apt update || true
  # shellcheck disable=SC2086
  $apt install -y --no-install-recommends $missing >/dev/null ||
    echo "apt could not install them; going on without."
  exit 0
fi

libraries=
for package in $missing; do
  case $package in
    *-dev | *-whl) libraries="$libraries $package" ;;
    *) echo "Not root, so going on without the package $package." ;;
  esac
done
[ -n "$libraries" ] || exit 0

echo "Not root, so unpacking into $private:$libraries"
mkdir -p "$private/apt/lists/partial" "$private/apt/archives/partial"
private=$(cd "$private" && pwd)
private_apt() {
  apt-get -qq -o Debug::NoLocking=1 -o "Dir::State::Lists=$private/apt/lists" \
    -o "Dir::Cache=$private/apt" "$@"
}
# shellcheck disable=SC2086
if private_apt update 2>/dev/null &&
  private_apt install -y --download-only --no-install-recommends $libraries >/dev/null; then
  for archive in "$private"/apt/archives/*.deb; do dpkg-deb -x "$archive" "$private"; done
  for package in $libraries; do touch "$private/$package.unpacked"; done
else
  echo "apt could not fetch them; going on without."
fi
rm -rf "$private/apt"
