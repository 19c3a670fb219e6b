"""Every lost frame is counted, and so is all memory that is alive."""

import os
import re
from pathlib import Path
from signal import SIGCONT, SIGSTOP

import pytest

from support.control import Control
from support.machine import wait_for
from support.pictures import noise, save_clip
from support.programs import FRAMECAST, FRAMECASTD, LibraryError, Probe, write_config
from web.server import Web

MIB = 1 << 20


def camera(keys="fps: 100", top=""):
    return f"{top}\ncameras: {{cam: {{pattern: bars, size: 512x512, {keys}}}}}"


def reload(machine, yaml, status=0):
    write_config(machine, yaml)
    return machine.run(FRAMECAST, "reload", status=status).stderr


def test_a_backlog_outlasts_a_reload(machine, start_daemon):
    daemon = start_daemon(camera("fps: 10"))
    probe = daemon.subscribe("cam", mode="ordered", backlog=64)
    first = probe.glance()
    daemon.wait_converted("cam", 5)
    reload(machine, camera("fps: 20"))
    daemon.wait_state("cam")
    frames = [probe.glance() for _ in range(5)]
    assert [(frame.epoch, frame.sequence) for frame in frames] == [
        (first.epoch, first.sequence + n) for n in range(1, 6)
    ]


def test_what_a_subscriber_misses_across_a_restart_is_skipped(start_daemon):
    daemon = start_daemon(camera())
    probe = daemon.subscribe("cam")
    taken = probe.glance().sequence
    daemon.wait_converted("cam", 5)
    published = daemon.output("cam")["frames"]
    daemon.stop()
    daemon = start_daemon(camera())
    daemon.subscribe("cam")
    daemon.wait_converted("cam", 5)
    frame = probe.glance()
    assert frame.skipped >= (published - taken) + (frame.sequence - 1)


def test_record_reports_an_outage(machine, start_daemon):
    pictures = noise(6, 64, 32)
    path = save_clip(machine.folder / "clip", pictures)
    daemon = start_daemon("cameras: {cam: {file: clip, format: uyvy, size: 64x32, fps: 100}}")
    recorder = machine.start(FRAMECAST, "record", "cam", "--timeout", "inf", "-o", "frames")
    wait_for(lambda: daemon.output("cam")["frames"] > 20, "a recording")
    os.truncate(path, 0)
    daemon.wait_state("cam", "offline")
    save_clip(path, pictures)
    wait_for(lambda: "the camera was away for" in recorder.stderr, "the gap to be reported")
    assert recorder.stop() == 0
    assert re.search(r"; \d outages? of [\d.]+ s\n", recorder.stderr)


def test_losses_stay_in_the_metrics_after_their_subscriber_has_left(machine, start_daemon):
    daemon = start_daemon(camera("fps: 1000"))
    costly = daemon.subscribe("cam", format="gray", rotate=90, size="2000x2000", hold=1)
    costly.glance()
    wait_for(lambda: daemon.output("cam", "~1")["frames"] > 3, "frames to be passed over")
    wait_for(lambda: costly.glance().skipped > 0, "a skip")
    dropped = daemon.output("cam", "~1")["dropped"]
    costly.close()
    wait_for(lambda: "~1" not in daemon.camera("cam")["outputs"], "the output to go")
    metrics = Web(machine).metrics()
    assert metrics("camera_output_dropped_frames_total", camera="cam")[0] >= dropped > 0
    assert metrics("camera_subscriber_skipped_frames_total", camera="cam")[0] > 0


def test_thumbnails_that_fall_due_together_all_start_at_their_first_tick(start_daemon):
    daemon = start_daemon("cameras: {cam: {pattern: bars, size: 64x64, fps: 100, on_demand: true}}")
    probes = [daemon.subscribe("cam", size=f"{8 + n}x8", fps=0.5) for n in range(6)]
    for probe in probes:
        probe.glance()
    daemon.wait_state("cam")
    # Only one that attaches in the very frame of a tick can miss it.
    assert daemon.camera("cam")["outputs_dropped"] < len(probes) // 2


def test_buffers_that_a_subscriber_keeps_alive_count_against_newcomers_until_it_leaves(machine, start_daemon):
    daemon = start_daemon(camera(top="memory_limit: 24 MiB"))
    daemon.wait_state("cam")
    unwatched = daemon.status()["memory"]["used"]
    visitor = daemon.subscribe("cam", mode="ordered", backlog=16, hold=1)
    with Control(machine) as idler:
        own = idler.ask(op="attach", stream="cam", hold=1)["buffers"]
        assert len(own) == 3
        for other in range(own[-1]["id"] + 1, own[-1]["id"] + 13):
            assert idler.ask(op="buffer", id=other)["size"] == MIB
        visitor.close()
        wait_for(lambda: daemon.output("cam")["slots"] == 3, "the ring to shrink")
        assert daemon.status()["memory"]["used"] == unwatched + (1 + 12) * MIB
        with pytest.raises(LibraryError, match="memory_limit"):
            daemon.subscribe("cam", mode="ordered", backlog=16, hold=1)
    wait_for(lambda: daemon.status()["memory"]["used"] == unwatched, "the memory to go")


def test_the_room_of_one_that_has_just_left_is_there_for_the_next_and_never_twice(machine, start_daemon):
    pattern = "{pattern: bars, size: 64x48, fps: 200}"
    daemon = start_daemon(f"memory_limit: 60 MiB\ncameras: {{a: {pattern}, b: {pattern}}}")
    status = Path(f"/proc/{daemon.process.pid}/status")
    probe = Probe(machine)
    for turn in range(12):
        probe.subscribe(
            "aab"[turn % 3], format="gray", size=f"{2000 - turn}x1500", mode="ordered", backlog=14
        )
        assert int(re.search(r"RssShmem:\s*(\d+)", status.read_text())[1]) << 10 <= 61 * MIB
        probe.glance()
        probe.close()


def test_a_stopped_subscribers_old_ring_counts_but_keeps_neither_the_camera_nor_itself_out(
    machine, start_daemon
):
    daemon = start_daemon(camera(top="memory_limit: 6 MiB"))
    probe = daemon.subscribe("cam")
    held = probe.next()
    probe.process.signal(SIGSTOP)
    reload(machine, camera("fps: 50", top="memory_limit: 6 MiB"))
    daemon.wait_state("cam")
    wait_for(lambda: daemon.status()["memory"]["used"] > 6 * MIB, "the old ring to be counted")
    probe.process.signal(SIGCONT)
    assert probe.next().epoch != held.epoch


def test_a_lower_limit_takes_nothing_from_a_costly_subscriber_when_its_camera_reopens(machine, start_daemon):
    daemon = start_daemon(camera())
    probe = daemon.subscribe("cam", format="gray", size="1500x1500", hold=1)
    probe.glance()
    reload(machine, camera(top="memory_limit: 3 MiB"))
    machine.run(FRAMECAST, "restart", "cam")
    wait_for(lambda: daemon.log.count("cam: streaming") == 2, "the new opening")
    assert len(probe.take(3)) == 3


@pytest.mark.parametrize(
    "keys", ["", "field: interlaced_tb", "field: interlaced_bt, deinterlace: bob", "io: userptr"]
)
def test_the_memory_that_check_prints_is_what_the_daemon_takes(machine, start_daemon, keys):
    yaml = camera(keys)
    needed = re.search(
        r"subscriber: ([\d.]+) MiB",
        machine.run(FRAMECASTD, "check", "-c", write_config(machine, yaml)).stdout,
    )
    daemon = start_daemon(camera(keys, top=f"memory_limit: {needed[1]} MiB"))
    daemon.wait_state("cam")
    assert daemon.status()["memory"]["used"] == float(needed[1]) * MIB


def test_a_reload_counts_a_camera_of_unstated_size_at_the_size_that_it_has(machine, start_daemon):
    (machine.folder / "clip.y4m").write_bytes(
        b"YUV4MPEG2 W512 H512 F10:1 Ip C422\n" + 5 * (b"FRAME\n" + bytes(MIB // 2))
    )
    daemon = start_daemon("cameras: {old: {file: clip.y4m}}")
    daemon.wait_state("old")
    both = "cameras: {new: {pattern: bars, size: 512x512}, old: {file: clip.y4m, fps: 5}}"
    assert "memory_limit" in reload(machine, "memory_limit: 3 MiB\n" + both, status=1)
    reload(machine, "memory_limit: 4 MiB\n" + both)
    for name in ("new", "old"):
        daemon.wait_state(name)
