"""The promises of docs/reference/reliability.md, under seeded abuse.

In a storm the readers make the checks, and exit if one fails. A siege has one witness.
FRAMECAST_CHAOS_SEED and FRAMECAST_CHAOS_SECONDS give other and longer runs.
FRAMECAST_SOAK_MINUTES runs the soak.
"""

import os
import time

import pytest

from support.machine import PATIENCE, wait_for
from support.siege import Siege
from support.storm import Storm

SEED = int(os.environ.get("FRAMECAST_CHAOS_SEED", "1"))
SECONDS = float(os.environ.get("FRAMECAST_CHAOS_SECONDS", "9"))
SOAK_MINUTES = float(os.environ.get("FRAMECAST_SOAK_MINUTES", "0"))
HEAP_TRIM_SECONDS = 10


def wait_for_usage(storm, first):
    try:
        wait_for(lambda: storm.usage() == first, "the daemon to hold what it held at first")
    finally:
        print(first, storm.usage(), sep="\n")


def test_no_frame_tears_no_reader_hurts_another_and_nothing_leaks(machine):
    storm = Storm(machine, SEED, cameras=2, readers=9, fault_ms=400)
    first = wait_for(storm.usage, "the cameras to stream")
    storm.begin(healthy=2)
    lives = max(3, round(SECONDS / 3))
    for life in range(1, lives + 1):
        if life > 1:
            storm.kill_daemon()
        storm.rage(SECONDS / lives, pause=0.04)
        storm.wait_for_healthy_readers(epochs=life)
    # The run proves little unless a size changed under a reader, within one life of the daemon.
    while all(len(set(reader.stdout.splitlines())) == lives for reader in storm.healthy):
        storm.rage(1, pause=0.04)
    storm.calm()
    wait_for_usage(storm, first)


def test_nothing_around_the_daemon_hurts_a_subscriber_that_was_there_first(machine):
    siege = Siege(machine, SEED)
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        siege.act()
    print(f"{siege.deeds} deeds; the camera was too late for {siege.lift()} frames")


def test_without_the_lease_check_frames_do_tear(machine):
    storm = Storm(machine, SEED, cameras=2, readers=9, fault_ms=400, program="faulty_daemon_no_lease_check")
    storm.begin(healthy=2)
    with pytest.raises(AssertionError, match="BROKEN: torn frame"):
        storm.rage(PATIENCE, pause=0.04)


@pytest.mark.skipif(not SOAK_MINUTES, reason="FRAMECAST_SOAK_MINUTES is not set")
def test_soak(machine):
    storm = Storm(machine, SEED, cameras=40, readers=40, fault_ms=1000)
    first = wait_for(storm.usage, "the cameras to stream")
    heap_kib, private_kib = [], []
    for part in range(1, 7):
        storm.begin(healthy=20)
        storm.rage(10 * SOAK_MINUTES, pause=1)
        storm.wait_for_healthy_readers(epochs=1)
        storm.calm()
        wait_for_usage(storm, first)
        time.sleep(HEAP_TRIM_SECONDS + 1)
        heap_kib.append(storm.heap_kib())
        private_kib.append(storm.private_kib())
        cameras = storm.status()["cameras"].values()
        totals = {key: sum(camera[key] for camera in cameras) for key in ("frames", "reconnects")}
        memory = f"heap {heap_kib[-1]} KiB, resident {private_kib[-1]} KiB"
        print(f"part {part}: {memory}, {storm.deeds} deeds, {totals}")
    # The first half grows tables to their full size, touches stacks and fills glibc's per-thread caches.
    halfway = len(heap_kib) // 2 - 1
    assert heap_kib[-1] <= 1.05 * heap_kib[halfway]
    assert private_kib[-1] <= 1.05 * private_kib[halfway]
