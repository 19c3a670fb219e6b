#!/usr/bin/env bash
# Installs what is missing, builds, serves four test patterns, subscribes to one and saves a picture.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${FRAMECAST_BUILD:-build}

step() { printf '\n== %s\n' "$*"; }
show() {
  step "$*"
  "$@"
}

step Building
scripts/setup.sh build
cmake --preset default -B "$build"
cmake --build "$build" -j "$(nproc)" --target bin/framecastd bin/framecast bin/framecast-sample

# Not $TMPDIR, which can be too long for a socket's path.
dir=$(mktemp -d /tmp/framecast-demo.XXXXXX)
daemon=
clean_up() {
  if [[ $daemon ]] && kill "$daemon" 2>/dev/null; then wait "$daemon" || true; fi
  rm -rf "$dir"
}
trap clean_up EXIT

step "$build/bin/framecastd -c config/examples/demo.yaml --dir $dir &"
"$build/bin/framecastd" -c config/examples/demo.yaml --dir "$dir" &
daemon=$!

show "$build/bin/framecast-sample" front -n 180 --wait 10 --dir "$dir"
show "$build/bin/framecast" status --dir "$dir"
show "$build/bin/framecast" snap front -o "$build/demo.png" --dir "$dir"

step Stopping framecastd
kill -TERM "$daemon"
status=0
wait "$daemon" || status=$?
daemon=
if ((status != 0)); then
  echo "framecastd ended with status $status" >&2
  exit 1
fi
echo "framecastd ended cleanly. The picture is $build/demo.png"
