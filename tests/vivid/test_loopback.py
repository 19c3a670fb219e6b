"""v4l2loopback, by which other programs pose as cameras."""

import subprocess

import numpy as np
import pytest

from support.guide import blocks_for, follow
from support.machine import BUILD, ROOT
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import Daemon


@pytest.fixture(autouse=True)
def loopback_module(machine):
    version = machine.run("uname", "-r").stdout.strip()
    built = subprocess.run(
        [ROOT / "tests/vivid/build-loopback", version], check=True, stdout=subprocess.PIPE, text=True
    )
    # The guest may not see a new file outside its folder.
    subprocess.run(["cp", built.stdout.strip(), machine.folder / "loopback.ko"], check=True)


def test_a_loopback_device_streams_once_it_has_a_writer(machine):
    machine.run("insmod", "loopback.ko", "video_nr=9", "exclusive_caps=1")
    # v4l2-ctl fills whole pages.
    still = noise(1, 64, 32)
    save_clip(machine.folder / "still", still)

    daemon = Daemon(machine, "cameras: {cam: {device: /dev/video9, matrix: bt601, range: limited}}")
    assert "nothing writes to" in daemon.wait_state("cam", "offline")["reason"]
    writer = machine.start(
        "v4l2-ctl",
        "--device=9",
        "--set-fmt-video-out=width=64,height=32,pixelformat=UYVY",
        "--stream-out-mmap=2",
        "--stream-from=still",
        "--stream-loop",
        "--stream-sleep=0",
    )
    for frame in daemon.subscribe("cam").take(3):
        assert distance(frame.data, to_rgba(still[0], "bt601", "limited")) <= 1
    daemon.stop()
    writer.stop()
    machine.run("rmmod", "v4l2loopback")


def test_the_guides_virtual_webcam_shows_the_camera(machine, few_plugins):
    env = {
        "GST_PLUGIN_SYSTEM_PATH": str(few_plugins),
        "GST_PLUGIN_PATH": str(BUILD / "lib"),
        "GST_REGISTRY": str(machine.folder / "registry"),
    }
    setup = 'sudo() { "$@"; }; modprobe() { shift; insmod loopback.ko "$@"; }'
    blocks = blocks_for(ROOT / "docs/guides/virtual-webcam.md", ["loopback"])
    follow(machine, blocks, programs=[BUILD / "bin"], env=env, setup=setup)
    machine.run("sh", "-c", "until rmmod v4l2loopback; do sleep 0.2; done")
    luma = np.fromfile(machine.folder / "frame.yuv", np.uint8, 2 * 320 * 180)[::2].reshape(180, 320)
    assert list(luma[90, 20::40]) == [235, 210, 170, 145, 106, 81, 41, 16]
