#!/usr/bin/env bash
# Usage: record_h264.sh STREAM FILE.mp4 [FRAMES]
# Records that many frames, or until Ctrl-C. Needs x264enc and mp4mux.
set -euo pipefail
(($# == 2 || $# == 3)) || { sed -n '2,3s/^# //p' "$0" >&2 && exit 2; }

# -e finishes the file on Ctrl-C. The backlog and the queue ride out a busy moment with no frame lost.
exec gst-launch-1.0 -e \
  framecastsrc stream="$1" format=nv12 mode=ordered backlog=16 num-buffers="${3:--1}" ! \
  queue max-size-bytes=0 max-size-time=2000000000 ! \
  x264enc speed-preset=veryfast tune=zerolatency pass=qual quantizer=21 bitrate=20000 ! \
  mp4mux ! filesink location="$2"
