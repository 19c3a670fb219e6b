#!/usr/bin/env bash
# Usage: send_rtp.sh STREAM HOST PORT
# Sends H.264 over RTP until Ctrl-C. Needs x264enc, rtph264pay and udpsink.
set -euo pipefail
(($# == 3)) || { sed -n '2,3s/^# //p' "$0" >&2 && exit 2; }

# With no queue, a slow encoder skips frames instead of falling behind. In a byte stream, x264 repeats the
# parameter sets with every key frame, so a receiver can join at any time. rtph264pay's config-interval=-1
# would put them between the slices of one frame, which ffmpeg then reads as two.
exec gst-launch-1.0 \
  framecastsrc stream="$1" format=nv12 ! \
  x264enc speed-preset=veryfast tune=zerolatency bitrate=4000 key-int-max=30 ! \
  video/x-h264,stream-format=byte-stream ! rtph264pay pt=96 ! udpsink host="$2" port="$3" sync=false
