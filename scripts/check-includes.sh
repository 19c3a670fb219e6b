#!/usr/bin/env bash
# Usage: scripts/check-includes.sh [ROOT]
# Fails if a source includes a folder that its row below does not name, or if a file is loose in daemon/.
# A row may name only rows above it, so the folders cannot form a cycle.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

shared='core kernels ipc config recording'
rules="
core:
kernels:        core
ipc:            core
config:         core
recording:      core
clients:        core ipc recording
daemon/gpu:     $shared
daemon/memory:  $shared daemon/gpu
daemon/frame:   $shared daemon/gpu daemon/memory
daemon/capture: $shared daemon/memory daemon/frame
daemon/tune:    $shared daemon/frame daemon/capture
daemon/prepare: $shared daemon/gpu daemon/memory daemon/frame
daemon/convert: $shared daemon/gpu daemon/memory daemon/frame
daemon/output:  $shared daemon/gpu daemon/memory daemon/frame daemon/convert
daemon/health:  $shared daemon/memory daemon/frame
daemon/camera:  $shared $(echo daemon/{gpu,memory,frame,capture,tune,prepare,convert,output,health})
daemon/control: $shared $(echo daemon/{gpu,memory,frame,capture,output,health,camera})
daemon/service: $shared $(echo daemon/{gpu,memory,frame,capture,output,health,camera,control})
daemon/doctor:  $shared $(echo daemon/{gpu,memory,frame,capture,prepare,convert})
daemon/commands: $shared $(echo daemon/{gpu,memory,frame,capture,prepare,convert,output,health,camera})
                 daemon/control daemon/service daemon/doctor
daemon/main.cpp: $shared daemon/memory daemon/service daemon/commands
"

# shellcheck disable=SC2016 # the dollars are awk's
find core kernels ipc config recording clients daemon -type f -regex '.*\.\(c\|h\|cpp\|hpp\|cu\|cuh\)' -print0 |
  RULES=$rules xargs -0 awk '
    function folder_of(path, parts) {
      split(path, parts, "/")
      return parts[1] == "daemon" ? "daemon/" parts[2] : parts[1]
    }
    function complain(text) {
      print text > "/dev/stderr"
      failed = 1
    }
    BEGIN {
      count = split(ENVIRON["RULES"], words, /[ \n]+/)
      for (i = 1; i <= count; ++i) {
        word = words[i]
        if (word == "") continue
        starts_row = sub(/:$/, "", word)
        if (starts_row) row = word
        if (!starts_row && !(word in has_row)) complain("The row of " row " names " word ", which is not above it.")
        has_row[row] = 1
        allowed[row, word] = 1
      }
    }
    FNR == 1 {
      from = folder_of(FILENAME)
      if (!(from in has_row)) complain(FILENAME ": it is in no folder that scripts/check-includes.sh lists")
    }
    from in has_row && /^ *# *include "[^"]*\// {
      split($0, quoted, "\"")
      path = quoted[2]
      if (path ~ /^\.\./) path = FILENAME "/../" path
      while (path ~ /[^\/.][^\/]*\/\.\.\//) sub(/[^\/.][^\/]*\/\.\.\//, "", path)
      to = folder_of(path)
      if (!((from, to) in allowed)) complain(FILENAME ":" FNR ": " from " may not include " to)
    }
    END { exit failed }
  '
