"""Capture from the kernel's own V4L2 driver. Emulation is slow, so nothing here asserts a rate."""

import pytest

from support.pictures import VIVID_ERROR, bar_error
from support.programs import MATRIX, ORIGIN, RANGE, Probe

ENCODING = {"bt601": 1, "bt709": 2, "bt2020": 6}
QUANTIZATION = {"full": 1, "limited": 2}


def test_four_devices_at_once(machine, start_daemon):
    for device, signal in enumerate(["1080p", "720p", "576i", "1080p"]):
        machine.plug_in(device, signal)
    daemon = start_daemon("""
        memory_limit: 1 GiB
        cameras:
          single_mmap: {device: /dev/video0, format: uyvy, size: 1920x1080, io: mmap}
          multi_userptr: {device: /dev/video1, format: uyvy, size: 1280x720, io: userptr}
          single_userptr: {device: /dev/video2, format: uyvy, size: 720x576, io: userptr, stride: 1472}
          multi_mmap: {bus_info: "platform:vivid-003", format: uyvy, size: 1920x1080, io: mmap}
    """)
    expected = {
        "single_mmap": ("/dev/video0", "mmap", 1920, 1080, 3840, "bt709"),
        "multi_userptr": ("/dev/video1", "userptr", 1280, 720, 2560, "bt709"),
        "single_userptr": ("/dev/video2", "userptr", 720, 576, 1472, "bt601"),
        "multi_mmap": ("/dev/video3", "mmap", 1920, 1080, 3840, "bt709"),
    }
    probes = {name: daemon.subscribe(name) for name in expected}

    # More rounds than a device has buffers, so that each is seen after it was queued again.
    last = dict.fromkeys(probes, 0)
    for _ in range(10):
        for name, probe in probes.items():
            frame = probe.glance()
            assert (frame.width, frame.height) == expected[name][2:4]
            assert bar_error(frame) <= VIVID_ERROR, (name, frame.bars)
            assert frame.timestamp_ns > last[name]
            last[name] = frame.timestamp_ns

    cameras = daemon.status()["cameras"]
    keys = ["device", "io", "width", "height", "stride", "matrix"]
    assert {name: tuple(camera[key] for key in keys) for name, camera in cameras.items()} == expected
    assert {camera["state"] for camera in cameras.values()} == {"streaming"}
    daemon.stop()


@pytest.mark.parametrize("matrix", ENCODING)
def test_announced_colour_space_gives_pure_bars(machine, start_daemon, matrix):
    ranges = ["limited", "limited", "full", "full"]  # each through both APIs
    for device, levels in enumerate(ranges):
        machine.plug_in(device, "576i", y_cbcr_encoding=ENCODING[matrix], quantization=QUANTIZATION[levels])
    start_daemon("""
        cameras:
          video0: {device: /dev/video0, format: uyvy, size: 720x576}
          video1: {device: /dev/video1, format: uyvy, size: 720x576, stride: 1536}
          video2: {device: /dev/video2, format: uyvy, size: 720x576}
          video3: {device: /dev/video3, format: uyvy, size: 720x576}
    """)
    probe = Probe(machine)
    for device, levels in enumerate(ranges):
        frame = probe.subscribe(f"video{device}").glance()
        assert (frame.matrix, frame.range) == (MATRIX[matrix], RANGE[levels])
        assert (frame.matrix_origin, frame.range_origin) == (ORIGIN["source"], ORIGIN["source"])
        assert bar_error(frame) <= VIVID_ERROR, (device, frame.bars)


def test_an_override_beats_the_drivers_tag(machine, start_daemon):
    for device in (0, 1):
        machine.plug_in(
            device, "576i", y_cbcr_encoding=ENCODING["bt709"], quantization=QUANTIZATION["limited"]
        )
    daemon = start_daemon("""
        cameras:
          range: {device: /dev/video0, format: uyvy, size: 720x576, range: full}
          matrix: {device: /dev/video1, format: uyvy, size: 720x576, matrix: bt601}
    """)
    frame = daemon.subscribe("range").next()
    assert (frame.range, frame.range_origin) == (RANGE["full"], ORIGIN["config"])
    assert (frame.matrix, frame.matrix_origin) == (MATRIX["bt709"], ORIGIN["source"])
    assert frame.bars[0][0] == pytest.approx([235, 235, 235, 255], abs=VIVID_ERROR)
    assert frame.bars[0][7] == pytest.approx([16, 16, 16, 255], abs=VIVID_ERROR)

    frame = daemon.subscribe("matrix").next()
    assert (frame.matrix, frame.matrix_origin) == (MATRIX["bt601"], ORIGIN["config"])
    assert frame.bars[0][5] == pytest.approx([233, 0, 2, 255], abs=VIVID_ERROR)


def test_hd_tagged_srgb_is_bt601_with_one_warning(machine, start_daemon):
    machine.plug_in(0, "webcam")
    daemon = start_daemon("cameras: {cam: {device: /dev/video0, format: uyvy, size: 1280x720}}")
    probe = daemon.subscribe("cam")
    for _ in range(3):
        frame = probe.glance()
        assert (frame.matrix, frame.range) == (MATRIX["bt601"], RANGE["limited"])
        assert bar_error(frame) <= VIVID_ERROR, frame.bars
    assert len([line for line in daemon.log.lower().splitlines() if "warn" in line and "601" in line]) == 1


def test_a_substituted_mode_leaves_the_camera_offline(machine, start_daemon):
    # Without its scaler vivid grants only the signal's size, like a real HDMI receiver.
    fixed = {f"enable_capture_{what}": 0 for what in ("scaler", "cropping", "composing")}
    machine.plug_in(0, "720p", **fixed)
    machine.plug_in(3, "576i")
    daemon = start_daemon("""
        cameras:
          hdmi: {device: /dev/video0, format: uyvy, size: 1920x1080}
          odd_size: {device: /dev/video1, format: uyvy, size: 1000x700}
          too_fast: {device: /dev/video2, format: uyvy, size: 1920x1080, fps: 60}
          fine: {device: /dev/video3, format: uyvy, size: 720x576}
    """)
    assert bar_error(daemon.subscribe("fine").next()) <= VIVID_ERROR
    for name in ("hdmi", "odd_size", "too_fast"):
        camera = daemon.wait_state(name, "offline")
        assert "1280x720" in camera["reason"], name
        assert camera["frames"] == 0
    assert "640x360" in daemon.camera("odd_size")["reason"]

    probe = daemon.subscribe("hdmi")
    assert probe.try_next(1) is None
    assert "1280x720" in probe.state()["reason"]
