#!/usr/bin/env bash
# Usage: scripts/with-conda.sh COMMAND...
# Runs a command with the CMake and libraries that JetPack 4.6 and 5 lack, from conda-forge. Needs micromamba.
# FRAMECAST_CONDA names their folder (default: /opt/framecast-conda). The built programs load libraries from it.
# FRAMECAST_CONDA_SPECS adds packages, or narrows their versions.
set -euo pipefail
if (($# == 0)) || [[ $1 == -* ]]; then
  sed -n '2,/^set /s/^# //p' "$0" >&2
  exit 2
fi
prefix=$(realpath -m "${FRAMECAST_CONDA:-/opt/framecast-conda}")

mapfile -t specs < <(grep -v '^#' "$(dirname "$0")/../cmake/conda-forge.txt")
read -ra extra <<<"${FRAMECAST_CONDA_SPECS:-}"
specs+=("${extra[@]}")

installed=$prefix/framecast-specs
if [[ ! -f $installed || $(<"$installed") != "${specs[*]}" ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH. docs/guides/jetson.md says where to get it." >&2
    exit 1
  fi
  if ! mkdir -p "$prefix/conda-meta" || [[ ! -w $prefix ]]; then
    echo "Make the folder yours first: sudo install -d -o $(id -un) $prefix" >&2
    exit 1
  fi
  # Copies, because a link would share its mode with a cache under $HOME, and the service is another user.
  touch "$prefix/conda-meta/history"
  micromamba install -q -y -p "$prefix" --always-copy --override-channels -c conda-forge "${specs[@]}"
  echo "${specs[*]}" >"$installed"
fi

# Ubuntu 18.04's default compiler is gcc 7. nvcc must use the same one as the rest.
if [[ -z ${CXX:-} ]] && grep -qx VERSION_CODENAME=bionic /etc/os-release; then export CC=gcc-8 CXX=g++-8; fi
export CUDAHOSTCXX=${CUDAHOSTCXX:-${CXX:-g++}}

export FRAMECAST_CONDA=$prefix PATH=$prefix/bin:$PATH
export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
# These libraries need the libstdc++ beside them. Unlike CMake's own run path, this one survives installation.
export LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib ${LDFLAGS:-}"
exec "$@"
