#!/usr/bin/env bash
# Usage: scripts/check-toolchains.sh [PART...]
# Builds, on an x86-64 PC, with conda-forge's nearest match to the oldest JetPack. Needs micromamba.
#   kernels  the .cu files compile as C++14 for SM 53, 62, 72 and 87 with CUDA 12.0
#   host     everything builds with gcc 8, CMake 3.21 and the oldest libraries, and passes its unit tests
#   symbols  the programs import nothing that glibc 2.27 or CUDA 10.2's runtime lacks
#   e2e      those programs pass the end-to-end tests
# With no argument it runs every part. Its files stay in build/toolchains (or $FRAMECAST_BUILD/toolchains),
# and later runs reuse them. CMAKE_BUILD_PARALLEL_LEVEL limits the jobs.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(realpath -m "${FRAMECAST_BUILD:-build}/toolchains")
build=$work/build
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

parts=("$@")
((${#parts[@]})) || parts=(kernels host symbols e2e)
for part in "${parts[@]}"; do
  if [[ ! $part =~ ^(kernels|host|symbols|e2e)$ ]]; then
    sed -n '2,/^set /s/^# //p' scripts/check-toolchains.sh >&2
    exit 2
  fi
done

# The route of docs/guides/jetson.md, held to the minimums of cmake/Dependencies.cmake, plus what a board has
# of its own. conda-forge's nearest are CLI11 2.3 and glibc 2.28; the symbols part closes the gap to 2.27.
export FRAMECAST_CONDA=$work/conda
export FRAMECAST_CONDA_SPECS="cmake=3.21 nlohmann_json=3.7 spdlog=1.5 yaml-cpp=0.7 gtest=1.10 gmock=1.10 \
zeromq=4.2.5 libpng=1.6.34 libjpeg-turbo=2 lz4-c zlib zstd \
gxx_impl_linux-64=8 sysroot_linux-64=2.28 cuda-nvcc-impl=12.0 cuda-version=12.0"
tools=$FRAMECAST_CONDA/bin/x86_64-conda-linux-gnu
cuda=$FRAMECAST_CONDA/targets/x86_64-linux

# conda-forge has no libv4l2, so it, libsystemd and libmicrohttpd are this machine's. Only their own files are
# lent, because /usr/include would bring this machine's glibc.
lend_system_libraries() {
  local name
  mkdir -p "$work/system/"{include,lib/pkgconfig}
  ln -sf /usr/include/{libv4l2.h,microhttpd.h,systemd} "$work/system/include/"
  for name in v4l2 microhttpd systemd; do
    ln -sf "$(pkg-config --variable=libdir "lib$name")/lib$name.so" "$work/system/lib/"
    printf '%s\n' "Name: lib$name" "Description: lent" "Version: $(pkg-config --modversion "lib$name")" \
      "Cflags: -I$work/system/include" "Libs: -L$work/system/lib -l$name" \
      >"$work/system/lib/pkgconfig/lib$name.pc"
  done
}

configure() {
  scripts/setup.sh build
  lend_system_libraries
  # Unoptimised, which builds several times faster. This machine's GStreamer and DDS would bring its glibc.
  CC=$tools-gcc CXX=$tools-g++ CMAKE_PREFIX_PATH=$work/system LDFLAGS=-Wl,--allow-shlib-undefined \
    scripts/with-conda.sh cmake --preset default -B "$build" \
    -DFRAMECAST_TESTS=ON -DFRAMECAST_WERROR=ON -DCMAKE_BUILD_TYPE=None -DFRAMECAST_GSTREAMER=OFF \
    -DFRAMECAST_ROS=OFF \
    -DCMAKE_CUDA_COMPILER="$FRAMECAST_CONDA/bin/nvcc" -DCUDAToolkit_ROOT="$cuda" \
    -DCMAKE_CUDA_ARCHITECTURES="53-real;62-real;72-real;87-real"
}

compile() { scripts/with-conda.sh cmake --build "$build" -j "$jobs" "$@" -- -k 0; }

part_kernels() {
  compile --target fc_kernels_cuda
}

part_host() {
  compile
  scripts/with-conda.sh ctest --test-dir "$build" -j "$jobs" --output-on-failure --no-tests=error
}

# Prints the lines of its input, if there are any, and then fails.
expect_none() {
  if grep .; then
    echo "The symbols above are missing from $1." >&2
    return 1
  fi
}

part_symbols() {
  compile
  objdump -T "$build"/bin/* "$build"/lib/*.so "$build"/test-bin/* |
    awk '/GLIBC_2\.(2[89]|[3-9][0-9])/ { print $NF }' | sort -u | expect_none "glibc 2.27"

  # conda-forge has CUDA 10.2's libraries, but not its compiler or headers. CUDA 12's headers add the _v2.
  local runtime=$work/cuda-10.2/lib/libcudart.so.10.2
  [[ -e $runtime ]] ||
    micromamba create -q -y -p "$work/cuda-10.2" --no-deps --override-channels -c conda-forge cudatoolkit=10.2
  find "$build" -name '*.o' -exec nm -u {} + | sed -n 's/_v2$//; s/^ *U \(cuda[A-Z].*\)/\1/p' |
    sort -u >"$work/cuda-calls"
  grep -qx cudaLaunchKernel "$work/cuda-calls"
  nm -D --defined-only "$runtime" | sed 's/.* //; s/@.*//' | sort -u | comm -13 - "$work/cuda-calls" |
    expect_none "CUDA 10.2's runtime"
}

part_e2e() {
  compile
  scripts/setup.sh test
  FRAMECAST_BUILD=$build build/venv/bin/pytest tests/e2e
}

configure
for part in "${parts[@]}"; do
  printf '\n== %s\n' "$part"
  "part_$part"
done
printf '\n== Passed: %s\n' "${parts[*]}"
