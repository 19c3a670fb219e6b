#!/usr/bin/env bash
# Usage: scripts/lint.sh [PATH | TARGET]...
# Runs clang-format, clang-tidy, ruff, mypy, shellcheck and check-includes.sh: on everything, or on the files and
# folders (from the repository's root) and CMake targets named. `scripts/test.sh lint` installs them first.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
lint_build=$(realpath -m "${FRAMECAST_BUILD:-build}/lint")

paths=()
targets=()
for argument in "${@:-.}"; do
  case $argument in
    -h | --help) sed -n '2,/^set /s/^# //p' scripts/lint.sh && exit ;;
    *) if [[ -e $argument ]]; then paths+=("$(realpath -s --relative-to=. "$argument")"); else targets+=("$argument"); fi ;;
  esac
done

failed=()
check() {
  local name=$1
  shift
  echo "-- $name"
  "$@" || failed+=("$name")
}

# find, not git: a source archive is linted too.
c_files=() python_files=() python_sources=() shell_files=()
if ((${#paths[@]})); then
  while IFS= read -r -d '' file; do
    file=${file#./}
    case $file in
      *.c | *.h | *.cpp | *.hpp | *.cu | *.cuh) c_files+=("$file") ;;
      tests/*.py) python_files+=("$file") ;;
      *.py) python_files+=("$file") python_sources+=("$file") ;;
      *.sh) shell_files+=("$file") ;;
      *)
        case $(head -n 1 "$file" | tr -d '\0') in
          '#!'*python*) python_files+=("$file") ;;
          '#!'*sh) shell_files+=("$file") ;;
        esac
        ;;
    esac
  done < <(find "${paths[@]}" \( -path ./build -o -path './build-*' -o -name __pycache__ -o \
    \( -type d -name '.?*' ! -name .ci \) \) -prune -o -type f -print0)
fi

# Most of clang-tidy's time goes on library headers, so it reads each target as one unity source.
# It skips .cu files: clang 14 cannot parse the headers of CUDA 12 or later. nvcc's warnings cover those.
units=()
choose_units() {
  mkdir -p "$lint_build"
  flock "$lint_build" cmake --preset test -B "$lint_build" --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 >/dev/null
  cp .clang-tidy "$lint_build/"

  # A header stands for the sources of its folder.
  local wanted=() file unit target sources
  for file in "${c_files[@]}"; do
    case $file in
      *.c | *.cpp) wanted+=(-e "$root/$file") ;;
      *.h | *.hpp) wanted+=(-e "$root/$(dirname "$file")/") ;;
    esac
  done

  local -A seen_targets=()
  while read -r target unit; do
    seen_targets[$target]=1
    [[ $unit != *.cu ]] || continue
    sources=$unit
    [[ $unit != */Unity/* ]] || sources=$(<"$unit")
    if [[ " ${targets[*]} " == *" $target "* ]] || { ((${#wanted[@]})) && grep -qF "${wanted[@]}" <<<"$sources"; }; then
      units+=("$unit")
    fi
  done < <(sed -n -e 's|^ *"command":.* -o [^ ]*CMakeFiles/\([^/]*\)\.dir/.*|\1|p' \
    -e 's|^ *"file": "\(.*\)",\?$|\1|p' "$lint_build/compile_commands.json" | paste - -)

  for target in "${targets[@]}"; do
    if [[ -z ${seen_targets[$target]:-} ]]; then
      echo "'$target' is neither a path nor a CMake target. Targets: ${!seen_targets[*]}" >&2
      exit 2
    fi
  done
}

tidy_units() {
  printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p "$lint_build" 2>&1 |
    sed '/ generated\.$/d'
}

# Elsewhere than on ARM, the preprocessor hides NEON code from the pass above.
tidy_neon() {
  clang-tidy --quiet "$@" -- --target=aarch64-linux-gnu -std=c++17 -I . 2>&1 | sed '/ generated\.$/d'
}

if ((${#c_files[@]})); then check clang-format clang-format --dry-run -Werror "${c_files[@]}"; fi
if ((${#c_files[@]})); then check includes scripts/check-includes.sh; fi
if ((${#shell_files[@]})); then check shellcheck shellcheck "${shell_files[@]}"; fi
if ((${#python_files[@]})); then
  check "ruff check" build/venv/bin/ruff check -q "${python_files[@]}"
  check "ruff format" build/venv/bin/ruff format -q --diff "${python_files[@]}"
fi
if ((${#python_sources[@]})); then check mypy build/venv/bin/mypy "${python_sources[@]}"; fi
if ((${#c_files[@]} + ${#targets[@]})); then choose_units; fi
if ((${#units[@]})); then check "clang-tidy (${#units[@]} units)" tidy_units; fi
mapfile -t neon_files < <(printf '%s\n' "${c_files[@]}" | grep '^kernels/.*neon.*\.cpp$')
if ((${#neon_files[@]})); then check "clang-tidy (NEON)" tidy_neon "${neon_files[@]}"; fi

if ((${#failed[@]})); then
  printf 'Lint failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "Lint passed."
