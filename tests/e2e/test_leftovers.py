"""What stays behind when a subscriber or the daemon is killed, or a subscriber forks."""

import json
import os
from pathlib import Path
from signal import SIGKILL

import pytest

from support.control import Control
from support.machine import PATIENCE, wait_for
from support.programs import FRAMECASTD, Code, Probe

CAMERA = "cameras: {cam: {pattern: bars, size: 320x64, fps: 200}}"


def holdings(process):
    proc = Path(f"/proc/{process.pid}")
    return {
        "descriptors": len(list((proc / "fd").iterdir())),
        "threads": len(list((proc / "task").iterdir())),
        "mappings": (proc / "maps").read_text().count("memfd:framecast"),
    }


def heap_kib(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))


def assert_flat(process, before_kib):
    # A sanitizer keeps freed memory back, and finds leaks by itself.
    assert "FRAMECAST_SANITIZER" in os.environ or heap_kib(process) - before_kib < 1024


def mapped_buffers(probe):
    return Path(f"/proc/{probe.process.pid}/maps").read_text().count("memfd:framecast-frame")


def test_200_killed_subscribers_leave_nothing(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    daemon.wait_state("cam")
    with Control(machine) as control:

        def usage():
            status = control.ask(op="status")
            output = status["cameras"]["cam"]["outputs"]["rgba"]
            return holdings(daemon.process), status["memory"]["used"], output["slots"], output["subscribers"]

        start = usage()
        for batch in range(20):
            probes = [Probe(machine) for _ in range(10)]
            for n, probe in enumerate(probes):
                probe.start_subscribing("cam", **({"mode": "ordered", "backlog": 4 * n} if n % 2 else {}))
                probe.send("next", timeout=PATIENCE)
            for probe in probes:
                probe.reply()
                assert not probe.reply()["torn"]
            assert [peer["held"] for peer in usage()[-1]] == [1] * 10
            for probe in probes:
                probe.process.stop(SIGKILL)
            wait_for(lambda: not usage()[-1], "the hang-ups")
            if batch == 4:
                warm = heap_kib(daemon.process)
        wait_for(lambda: usage() == start, f"a return to {start}")
    assert_flat(daemon.process, warm)


def test_subscribers_outlive_20_killed_daemons(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    plain = daemon.subscribe("cam")
    looping = daemon.subscribe("cam", mode="ordered")
    held = plain.next()
    original = plain.pixels(held)
    epochs = {held.epoch}

    def usage(probe):
        # The buffers that it has met so far vary, but the rings and lease pages do not.
        now = holdings(probe.process)
        return now | {"mappings": now["mappings"] - mapped_buffers(probe)}

    def reattached(probe):
        assert probe.watch(1, by_fd=probe is looping)["frames"] == 1
        frame = probe.glance()
        return frame.epoch not in epochs and frame

    for life in range(20):
        daemon.process.stop(SIGKILL)
        daemon = start_daemon(CAMERA)
        frames = [wait_for(lambda p=probe: reattached(p), "the new daemon") for probe in (plain, looping)]
        assert [frame.torn for frame in frames] == [False, False]
        epochs.add(frames[0].epoch)
        if life == 1:
            warm = [(probe, usage(probe), heap_kib(probe.process)) for probe in (plain, looping)]

    assert plain.pixels(held) == original
    for probe, before, heap in warm:
        wait_for(
            lambda p=probe, b=before: all(usage(p)[key] <= b[key] for key in b), f"no more than {before}"
        )
        assert mapped_buffers(probe) <= 1 + daemon.output("cam")["slots"]
        assert_flat(probe.process, heap)
    assert "already running" in machine.run(FRAMECASTD, "-c", daemon.config, status=1).stderr
    assert {path.name for path in daemon.dir.iterdir()} == {"control", "frames", "lock"}
    assert not plain.next().torn


@pytest.mark.parametrize("ended", ["subscriber", "daemon"])
def test_a_frame_that_is_left_over_keeps_only_its_own_buffer(start_daemon, ended):
    daemon = start_daemon(CAMERA)
    probe = daemon.subscribe("cam")
    frame = probe.next()
    original = probe.pixels(frame)
    if ended == "subscriber":
        probe.close()
    else:
        daemon.process.stop(SIGKILL)
        assert probe.try_next(0.1) is None
    assert mapped_buffers(probe) == 1
    assert probe.pixels(frame) == original
    probe.release(frame)
    assert holdings(probe.process)["mappings"] == 0


def test_fd_is_quiet_between_attempts_to_reconnect(start_daemon):
    daemon = start_daemon(CAMERA)
    probe = daemon.subscribe("cam")
    probe.next()
    daemon.process.stop(SIGKILL)
    wait_for(lambda: probe.try_next(0) is None and not probe.readable(0), "the descriptor to go quiet")
    assert probe.readable(PATIENCE)


def test_a_forked_child_neither_ends_nor_prolongs_a_lease(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    parent = daemon.subscribe("cam")
    frame = parent.next()
    original = parent.pixels(frame)
    report = machine.folder / "child.json"
    report.touch()
    child = parent.ask("fork", id=frame.id, path=str(report), linger=3 * PATIENCE)
    try:
        seen = json.loads(wait_for(report.read_text, "the child's report"))
        assert seen == {"has_data": False, "fd": -1, "copy": Code.FORKED, "next": Code.FORKED}
        daemon.wait_converted("cam", 3 * daemon.output("cam")["slots"])
        assert [peer["held"] for peer in daemon.output("cam")["subscribers"]] == [1]
        assert parent.pixels(frame) == original
        assert not parent.next().torn

        parent.process.stop(SIGKILL)
        wait_for(lambda: not daemon.output("cam")["subscribers"], "the dead parent's leases to end")
        assert Path(f"/proc/{child}/maps").read_text(), "the child should still be alive"
    finally:
        os.kill(child, SIGKILL)
