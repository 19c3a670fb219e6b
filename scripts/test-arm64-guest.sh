#!/usr/bin/env bash
# Cross-builds the programs against Debian for arm64, and has them capture from vivid under its kernel in QEMU.
# Needs `scripts/setup.sh build test arm64-guest`. The first run downloads that Debian into the build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
work=$(realpath -m "${FRAMECAST_BUILD:-build}/arm64-guest")
root=$work/root

fetch_debian() {
  local release sources=()
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # This machine's own mirrors.
  # shellcheck disable=SC2016 # apt expands these
  mapfile -t sources < <(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u)
  rm -rf "$root"
  mkdir -p "$work"
  mmdebstrap --variant=extract --architectures=arm64 \
    --include=busybox-static,linux-image-arm64,v4l-utils,libcli11-dev,libjpeg-dev,libmicrohttpd-dev,libpng-dev \
    --include=liblz4-dev,libzstd-dev,zlib1g-dev \
    --include=libspdlog-dev,libsystemd-dev,libv4l-dev,libyaml-cpp-dev,libzmq3-dev,nlohmann-json3-dev \
    "$release" "$root" "${sources[@]}"
  # A link to /lib would lead out of this folder.
  find "$root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
  done
  depmod -b "$root" "$(ls "$root/lib/modules")"
  touch "$work/fetched"
}

build_programs() {
  PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig \
    cmake -S . -B "$work/build" -G Ninja --toolchain "$PWD/cmake/aarch64.cmake" -DCMAKE_SYSROOT="$root" \
    -DCMAKE_BUILD_TYPE=Release -DFRAMECAST_CUDA=OFF -DFRAMECAST_GSTREAMER=OFF \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)"
  cmake --build "$work/build" -j "$(nproc)" --target framecastd framecast_cli
}

# Copies a program, and the libraries that it needs, into the guest's files.
add_program() {
  local file=$1 folder=$2 name found
  install -D "$file" "$work/files/$folder/$(basename "$file")"
  for name in $(aarch64-linux-gnu-readelf -d "$file" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    [[ ! -e $work/files/lib/$name ]] || continue
    found=$(find "$work/build/lib" "$root"/{,usr/}lib/aarch64-linux-gnu -maxdepth 1 -name "$name" -print -quit)
    add_program "$found" lib
  done
}

make_initramfs() {
  local program
  rm -rf "$work/files"
  for program in "$work"/build/bin/framecast{,d} "$root/bin/busybox" "$root/usr/bin/v4l2-ctl"; do
    add_program "$program" bin
  done
  modprobe -C /dev/null -d "$root" -S "$(ls "$root/lib/modules")" --show-depends vivid |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
    cp "$module" "$work/files/"
    basename "$module"
  done >"$work/files/modules"
  install tests/arm64/init "$work/files/init"
  (cd "$work/files" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"
}

[[ -e $work/fetched ]] || fetch_debian
build_programs
make_initramfs
FRAMECAST_ARM64_GUEST=$work build/venv/bin/pytest tests/arm64
