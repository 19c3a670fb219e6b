#!/bin/sh
# Cross-builds the kernel and lease tests (tests/aarch64) and runs them under qemu-user, with NEON required.
# Needs `scripts/setup.sh aarch64`. Arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."

build=${FRAMECAST_BUILD:-build}/qemu-aarch64
if [ ! -f "$build/build.ninja" ]; then
  cmake -S tests/aarch64 -B "$build" -G Ninja --toolchain "$PWD/cmake/aarch64.cmake" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)"
fi
cmake --build "$build" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
FRAMECAST_REQUIRE=neon ctest --test-dir "$build" -j "$(nproc)" --output-on-failure --no-tests=error "$@"
