"""MJPEG that comes faster than one thread decodes it."""

import os

import pytest

from support.machine import need, wait_for
from support.package import framecast
from support.programs import FRAMECAST

LUMAS = (40, 90, 140, 190)
CORRUPT = 2
# No CPU decodes this in the millisecond that it has.
HURRIED = "cameras: {cam: {file: clip, format: mjpeg, fps: 1000}}"


@pytest.fixture
def clip(machine, ffmpeg):
    need(len(os.sched_getaffinity(0)) > 1, "cpus", "there is only one CPU")
    jpegs = []
    for luma in LUMAS:
        corner = f"drawbox=w=64:h=64:t=fill:color=0x{luma:02x}{luma:02x}{luma:02x}"
        source = f"color=gray:size=1280x720,noise=alls=40,{corner}"
        ffmpeg(f"-f lavfi -i {source} -frames:v 1 -pix_fmt yuvj422p -q:v 3 {luma}.jpg")
        jpegs.append((machine.folder / f"{luma}.jpg").read_bytes())
    jpegs[CORRUPT] = jpegs[CORRUPT][:-5000] + b"\xff\xd9"
    (machine.folder / "clip").write_bytes(b"".join(jpegs))
    return jpegs


def test_several_threads_give_the_right_frames_in_order(clip, machine, start_daemon):
    daemon = start_daemon("backend: cpu\n" + HURRIED)
    options = {"mode": "ordered", "dir": str(machine.socket_dir)}
    with framecast.Subscriber("cam", format="gray", crop="0,0,32,32", **options) as pictures:
        wait_for(lambda: (daemon.camera("cam")["decoder_threads"] or 1) > 1, "a team of decoders")
        sequences = []
        for _ in range(60):
            with pictures.next(60) as frame:
                sequences.append(frame.driver_sequence)
                assert abs(int(frame.array[8, 8]) - LUMAS[frame.driver_sequence % len(LUMAS)]) <= 3
        assert sequences == sorted(set(sequences))
        assert CORRUPT not in {sequence % len(LUMAS) for sequence in sequences}
        with framecast.Subscriber("cam", format="raw", **options) as jpegs, jpegs.next(60) as frame:
            assert frame.array.tobytes() == clip[frame.driver_sequence % len(LUMAS)]
        assert "by libjpeg x" in machine.run(FRAMECAST, "status").stdout

        # The decoders wake the camera as the main thread does, and must not hide its calls.
        machine.run(FRAMECAST, "restart", "cam")
        wait_for(lambda: pictures.next(60).driver_sequence < sequences[-1], "frames of a new run")


def test_a_team_that_does_not_fit_leaves_one_thread_and_a_warning(clip, start_daemon):
    small = HURRIED.replace("}}", ", outputs: {small: {size: 64x36}}}}")
    daemon = start_daemon("backend: cpu\nmemory_limit: 6 MiB\n" + small)
    probe = daemon.subscribe("cam/small")
    wait_for(lambda: daemon.camera("cam")["warnings"], "a warning")
    camera = daemon.camera("cam")
    assert "one thread cannot decode every frame" in camera["warnings"][0]
    assert "memory_limit" in camera["warnings"][0]
    assert camera["decoder_threads"] == 1
    assert len(probe.take(3)) == 3
