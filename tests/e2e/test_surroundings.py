"""Nothing outside the daemon stops its frames: its log, its folder, its files, its limits or a signal."""

import os
import shutil
from contextlib import suppress
from signal import SIGCONT, SIGHUP, SIGSTOP

import pytest

from support.control import Control
from support.machine import open_full_pipe, wait_for, with_stderr
from support.programs import FRAMECAST, FRAMECASTD, Code, LibraryError, write_config

CAMERA = "cameras: {cam: {pattern: bars, size: 64x64, fps: 100}}"


@pytest.fixture
def full_pipe(machine):
    pipe = open_full_pipe(machine.folder / "log")
    yield pipe
    os.close(pipe)


def test_a_log_that_no_one_reads_holds_up_nothing(machine, start_daemon, full_pipe):
    daemon = start_daemon(CAMERA, with_stderr("log"))
    probe = daemon.subscribe("cam")
    machine.run(FRAMECAST, "restart", "cam")
    machine.run(FRAMECAST, "reload")
    assert len(probe.take(10)) == 10
    daemon.stop()


def test_lost_lines_are_counted_once_the_log_is_read_again(machine, start_daemon, full_pipe):
    start_daemon(CAMERA, with_stderr("log")).wait_state("cam")
    with Control(machine) as control:
        for _ in range(1100):
            assert control.ask(op="reload")["ok"]
    log = bytearray()

    def read_on():
        with suppress(BlockingIOError):
            log.extend(os.read(full_pipe, 1 << 20))
        return b"lines are lost here, because nothing read the log\n" in log

    wait_for(read_on, "the count of lost lines")
    lost = int(log.split(b" lines are lost")[0].split()[-1])
    assert log.count(b"reloaded") + lost == 1100


@pytest.mark.skipif("FRAMECAST_SANITIZER" in os.environ, reason="a sanitizer opens files before main()")
def test_closed_standard_descriptors_go_to_no_file_of_ours(machine, start_daemon):
    daemon = start_daemon(CAMERA, with_stderr("&- >&- <&-"))
    assert {os.readlink(f"/proc/{daemon.process.pid}/fd/{number}") for number in range(3)} == {"/dev/null"}
    machine.run(*with_stderr("&-"), FRAMECAST, "record", "cam", "-n", 2, "-o", "frames")
    assert (machine.folder / "frames").stat().st_size == 2 * 64 * 64 * 4


def test_a_frame_past_the_limit_on_files_is_refused(start_daemon):
    daemon = start_daemon(CAMERA, ["prlimit", f"--fsize={10 << 20}"])
    with pytest.raises(LibraryError, match="ulimit -f") as refusal:
        daemon.subscribe("cam", size="2048x2048")
    assert refusal.value.code == Code.LIMIT
    assert not daemon.subscribe("cam").next().torn


def is_reachable(machine):
    return machine.start(FRAMECAST, "snap", "cam", "-o", "snap.png").wait() == 0


@pytest.mark.parametrize("name", ["control", "frames", "lock", ""], ids=lambda name: name or "folder")
def test_what_is_deleted_from_the_socket_folder_is_made_again(machine, start_daemon, name):
    daemon = start_daemon(CAMERA)
    probe = daemon.subscribe("cam")
    epoch = probe.glance().epoch
    if name:
        (machine.socket_dir / name).unlink()
    else:
        machine.socket_dir.rename(machine.folder / "deleted")
    wait_for(lambda: "have been made again" in daemon.log, "new sockets")
    assert is_reachable(machine)
    assert {frame.epoch for frame in probe.take(5)} == {epoch}
    assert "already running" in machine.run(FRAMECASTD, "-c", daemon.config, status=1).stderr


def test_a_daemon_whose_folder_another_has_taken_serves_its_subscribers_and_then_ends(machine, start_daemon):
    first = start_daemon(CAMERA)
    probe = first.subscribe("cam")
    epoch = probe.glance().epoch
    first.process.signal(SIGSTOP)
    shutil.rmtree(machine.socket_dir)
    start_daemon(CAMERA)
    first.process.signal(SIGCONT)
    wait_for(lambda: "only the present subscribers are served" in first.log, "the first to notice")
    assert {frame.epoch for frame in probe.take(5)} == {epoch}
    probe.close()
    assert first.process.wait() == 1
    assert is_reachable(machine)


def test_a_reload_does_not_wait_for_a_pipe(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    daemon.config.unlink()
    os.mkfifo(daemon.config)
    assert "is a pipe" in machine.run(FRAMECAST, "reload", status=2).stderr
    daemon.config.unlink()
    write_config(machine, CAMERA)
    machine.run(FRAMECAST, "reload")


def test_a_hang_up_while_it_reads_its_file_does_not_end_it(machine):
    path = machine.folder / "pipe.yaml"
    os.mkfifo(path)
    process = machine.start(FRAMECASTD, "-c", path)
    with path.open("w") as pipe:  # which waits until the daemon has opened it
        process.signal(SIGHUP)
        pipe.write("backend: cpu\n" + CAMERA)
    wait_for(lambda: process.assert_running() or is_reachable(machine), "the daemon to serve")


def pattern_cameras(count):
    return "cameras:\n" + "".join(f"  c{n}: {{pattern: bars, size: 16x16, fps: 5}}\n" for n in range(count))


def test_the_most_cameras_that_check_accepts_for_their_descriptors_run(machine, start_daemon):
    limit = ["prlimit", "--nofile=200"]

    def check(count):
        checker = machine.start(
            *limit, FRAMECASTD, "check", "-c", write_config(machine, pattern_cameras(count))
        )
        return checker.stderr if checker.wait() != 0 else ""

    most = next(count for count in range(24, 0, -1) if not check(count))
    assert "descriptors" in check(most + 1)
    daemon = start_daemon(pattern_cameras(most), limit)
    for number in range(most):
        daemon.wait_state(f"c{number}")

    write_config(machine, pattern_cameras(2 * most))
    assert "descriptors" in machine.run(FRAMECAST, "reload", status=1).stderr
    assert len(daemon.status()["cameras"]) == most
    daemon.stop()
    assert "descriptors" in machine.run(*limit, FRAMECASTD, "-c", daemon.config, status=1).stderr
