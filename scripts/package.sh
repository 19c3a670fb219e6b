#!/usr/bin/env bash
# Usage: scripts/package.sh [CMAKE_OPTION...]
# Installs what is missing, builds, and leaves Debian packages for this release and architecture in build/packages.
# DEBFULLNAME and DEBEMAIL name their maintainer (default: this user). FRAMECAST_DEB_SUFFIX, such as +site2, is
# added to their version.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,/^set /s/^# //p' scripts/package.sh
  exit
fi

for group in build gstreamer package; do scripts/setup.sh $group; done
scripts/setup.sh ros || echo "Going on without framecast-ros"
cmake --preset default -B build/release "$@"
cmake --build build/release -j "$(nproc)"
rm -f build/packages/*.deb
packaging/make-debs.sh build/release build/packages
