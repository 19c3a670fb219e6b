"""The programs with only what Linux 4.9 offers, as on JetPack 4.6."""

import fcntl
import mmap
import os

import pytest

from support.control import Control
from support.machine import BUILD
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import FRAMECAST, SAMPLE

OLD_KERNEL = BUILD / "test-bin/old_kernel"
F_SEAL_FUTURE_WRITE = 0x10


def test_frames_are_read_only_without_the_write_seal(machine, start_daemon):
    start_daemon("cameras: {cam: {pattern: bars, size: 64x64}}", wrapper=[OLD_KERNEL]).wait_state("cam")
    with Control(machine) as control:
        _, (header, leases, *buffers) = control.ask_for_fds(op="attach", stream="cam")
        assert buffers
        for fd in (header, *buffers):
            assert not fcntl.fcntl(fd, fcntl.F_GET_SEALS) & F_SEAL_FUTURE_WRITE
            # Even its owner could not open it again to write.
            assert not os.fstat(fd).st_mode & 0o222
            with pytest.raises(PermissionError):
                mmap.mmap(fd, 0)
            with pytest.raises(OSError, match="Bad file descriptor"):
                os.pwrite(fd, b"x", 0)
        for fd in (header, leases, *buffers):
            with pytest.raises(OSError, match=r"not permitted|Invalid argument"):
                os.ftruncate(fd, 0)


def test_every_program_works_and_frames_arrive_whole(machine, start_daemon):
    clip = noise(1, 320, 240)
    save_clip(machine.folder / "clip.uyvy", clip)
    daemon = start_daemon(
        "cameras: {cam: {file: clip.uyvy, format: uyvy, size: 320x240}}", wrapper=[OLD_KERNEL]
    )
    machine.run(OLD_KERNEL, FRAMECAST, "record", "cam", "-n", 1, "-o", "frame.rgba")
    assert distance((machine.folder / "frame.rgba").read_bytes(), to_rgba(clip, "bt601", "limited")) <= 1
    machine.run(OLD_KERNEL, FRAMECAST, "snap", "cam", "-o", "frame.png")
    assert (machine.folder / "frame.png").read_bytes().startswith(b"\x89PNG")
    assert "cam" in machine.run(OLD_KERNEL, FRAMECAST, "status").stdout
    assert "320x240" in machine.run(OLD_KERNEL, SAMPLE, "cam", "-n", 3).stdout
    daemon.stop()
