#!/bin/sh
# Usage: merge.sh CORPUS FOUND SEEDS... -- FUZZER...
#
# Adds to CORPUS the inputs of FOUND that reach an edge which neither it nor the seeds reach.
set -eu

corpus=$1 found=$2
shift 2
known=$(mktemp -d)
trap 'rm -rf "$known"' EXIT
cp -R "$corpus" "$known/corpus"
while [ "$1" != -- ]; do
  cp -R "$1" "$known"
  shift
done
shift

# libFuzzer reads the subdirectories, and writes beside them.
"$@" -set_cover_merge=1 -use_counters=0 "$known" "$found" 2>&1 | grep 'new files'
find "$known" -maxdepth 1 -type f -exec cp {} "$corpus" \;
