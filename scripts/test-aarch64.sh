#!/bin/sh
# Cross-builds the tests listed in tests/kernels/aarch64 and runs them under qemu-user, with NEON required.
# Needs the packages g++-aarch64-linux-gnu, qemu-user and googletest. Arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."

build=build/aarch64
if [ ! -f "$build/build.ninja" ]; then
  cmake -S tests/kernels/aarch64 -B "$build" -G Ninja --toolchain "$PWD/cmake/aarch64.cmake"
fi
cmake --build "$build"
FRAMECAST_REQUIRE=neon ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
