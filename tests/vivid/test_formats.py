"""Every input format and field layout that vivid offers, through both of V4L2's APIs."""

import pytest

from support.machine import wait_for
from support.pictures import VIVID_ERROR, bar_error
from support.programs import Probe
from support.sensors import ORDERS

FORMATS = [
    "uyvy",
    "yuyv",
    "yvyu",
    "vyuy",
    "nv16",
    "i422",
    "nv12",
    "nv21",
    "i420",
    "yv12",
    "rgb",
    "bgr",
    "gray",
]
GRAY_BARS = [255, 237, 201, 182, 73, 54, 18, 0]  # vivid weighs its gray by BT.709


@pytest.fixture
def plug_many(machine):
    """Makes a single-planar device and a multi-planar one for each of `count`, all showing bars."""

    def plug(count):
        options = f"n_devs={2 * count} node_types={','.join(['1'] * 2 * count)}"
        options += f" multiplanar={','.join(['1', '2'] * count)}"
        bars = "v4l2-ctl -d $node -c osd_text_mode=2,test_pattern=1"
        # Options given here come after the configured ones, and win.
        machine.run(
            "sh", "-ec", f"rmmod vivid; modprobe vivid {options}; for node in /dev/video*; do {bars}; done"
        )

    return plug


def test_every_format_gives_the_right_bars(machine, start_daemon, plug_many):
    # V4L2 has i444 only with split planes, so the last single-planar device stays unused.
    names = [f"{name}-{api}" for name in FORMATS for api in ("single", "multi")] + [None, "i444-multi"]
    plug_many(len(names) // 2)
    yaml = "cameras:\n"
    for device, name in enumerate(names):
        if name:
            pixels = name.split("-")[0]
            stride = 384 * (3 if pixels in ("rgb", "bgr") else 2)
            # Both kinds of buffer, in both APIs.
            io = "userptr" if device // 2 % 2 else "mmap"
            yaml += f"  {name}: {{device: /dev/video{device}, format: {pixels}, size: 320x180, fps: 2,"
            yaml += f" stride: {stride}, io: {io}, stall_timeout: never}}\n"
    daemon = start_daemon(yaml)
    probe = Probe(machine)
    for name in filter(None, names):
        frame = probe.subscribe(name).glance()
        if name.startswith("gray"):
            for row in frame.bars:
                assert [bar[0] for bar in row] == pytest.approx(GRAY_BARS, abs=VIVID_ERROR), name
        else:
            assert bar_error(frame) <= VIVID_ERROR, (name, frame.bars)
    assert {camera["stride"] for camera in daemon.status()["cameras"].values()} == {768, 1152}


def test_sensor_data_and_the_rarer_formats_give_the_right_bars(machine, start_daemon, plug_many):
    bayer = [f"bayer_{order}{bits}" for order in ORDERS for bits in (8, 10, 12)] + ["bayer_grbg16"]
    deep = ["gray10", "gray12", "gray16", "gray16be"]
    names = [*bayer, *deep, "nv24", "nv42", "nv61", "rgba", "bgra", "rgbx", "bgrx", "rgb565"]
    plug_many((len(names) + 1) // 2)
    yaml = "cameras:\n"
    for device, name in enumerate(names):
        yaml += f"  {name}: {{device: /dev/video{device}, format: {name}, size: 320x180, fps: 2,"
        yaml += " stall_timeout: never}\n"
    daemon = start_daemon(yaml)
    probe = Probe(machine)
    for name in names:
        frame = probe.subscribe(name).glance()
        if name in deep:
            assert [bar[0] for bar in frame.bars[0]] == pytest.approx(GRAY_BARS, abs=VIVID_ERROR), name
        else:
            assert bar_error(frame) <= VIVID_ERROR, (name, frame.bars)
    cameras = daemon.status()["cameras"]
    assert [camera["warnings"] for camera in cameras.values()] == len(names) * [[]]
    assert cameras["bayer_rggb10"]["isp"]["auto_exposure"] is False, "vivid has a mode of its own"


def test_automatic_exposure_takes_a_real_drivers_gain_over(machine, start_daemon):
    machine.run("v4l2-ctl", "-d", "/dev/video0", "-c", "osd_text_mode=2,test_pattern=5")  # all black
    keys = "device: /dev/video0, format: bayer_rggb10, size: 320x180, fps: 30, isp: {auto_exposure: true}"
    daemon = start_daemon(f"cameras: {{cam: {{{keys}}}}}")
    wait_for(lambda: (daemon.camera("cam")["isp"] or {}).get("gain") == 255, "the most gain")
    printed = machine.run("v4l2-ctl", "-d", "/dev/video0", "-C", "gain_automatic,gain").stdout
    assert printed.split() == ["gain_automatic:", "0", "gain:", "255"]


def test_pal_in_each_field_layout(machine, start_daemon, plug_many):
    # Each with the order that its frames announce. Every device starts on its webcam input, set to NTSC.
    layouts = {
        "interlaced": 1,
        "interlaced_tb": 1,
        "interlaced_bt": 2,
        "seq_tb": 1,
        "seq_bt": 2,
        "alternate": 1,
    }
    plug_many(4)
    fields = [*layouts, "alternate"]
    yaml = "cameras:\n  bad: {device: /dev/video7, input: 9}\n"
    for device, field in enumerate(fields):
        yaml += f"  cam{device}: {{device: /dev/video{device}, format: nv12, input: 2, standard: pal,"
        yaml += f" field: {field}, deinterlace: weave, stall_timeout: never}}\n"
    daemon = start_daemon(yaml)
    probe = Probe(machine)
    for device, field in enumerate(fields):
        frame = probe.subscribe(f"cam{device}").glance()
        assert (frame.width, frame.height, frame.field) == (720, 576, layouts[field]), field
        assert frame.fps_numerator / frame.fps_denominator == 25
        assert frame.pixel_aspect == pytest.approx(59 / 54)
        assert bar_error(frame) <= VIVID_ERROR, (field, frame.bars)
    assert "2 (S-Video" in daemon.wait_state("bad", "offline")["reason"]
