"""Thermal and depth cameras, from false colour to numbers."""

import cv2
import numpy as np
import pytest

from support.machine import wait_for
from support.programs import FRAMECAST, Code, LibraryError
from support.sensors import DEEP_FORMATS, Viewer, bits_of, file_camera, largest_error, stored

SHAPE = (36, 48)
DEPTHS = np.random.default_rng(1).integers(500, 4000, SHAPE)
DEPTHS[:, :8] = 0


@pytest.fixture
def daemon(machine, start_daemon):
    (machine.folder / "depth").write_bytes(stored(DEPTHS, "depth16"))
    (machine.folder / "heat").write_bytes(stored(DEPTHS, "gray16"))
    return start_daemon(
        "cameras:\n  video: {pattern: bars, size: 64x48}\n"
        + file_camera("depth", "depth16", SHAPE)
        + file_camera("heat", "gray16", SHAPE)
    )


def test_every_format_gives_its_own_numbers(machine, start_daemon):
    samples = {name: np.random.default_rng(2).integers(0, 2 ** bits_of(name), SHAPE) for name in DEEP_FORMATS}
    for name, each in samples.items():
        (machine.folder / name).write_bytes(stored(each, name))
    (machine.folder / "shifted").write_bytes(stored(samples["gray10"] << 4 | 0x8005, "gray10"))
    yaml = "cameras:\n" + "".join(file_camera(name, name, SHAPE) for name in samples)
    viewer = Viewer(
        start_daemon(yaml + file_camera("shifted", "gray10", SHAPE, "sample_shift: 4")), "shifted"
    )
    assert (viewer.array("shifted", format="gray16") == samples["gray10"]).all()
    for name, each in samples.items():
        unit = each / (2 ** bits_of(name) - 1)
        assert (viewer.array(name, format="gray16") == each).all(), name
        assert largest_error(viewer.array(name, format="gray"), 255 * unit) <= 0.501, name
        assert largest_error(viewer.array(name, format="bgr_planar_f32"), np.stack(3 * [unit])) < 1e-6, name
        assert viewer.frame(name, format="raw").data == stored(each, name)


def test_patterns_show_falling_bars(start_daemon):
    daemon = start_daemon(
        "cameras:\n"
        + "".join(f"  {name}: {{pattern: bars, format: {name}, size: 70x64}}\n" for name in DEEP_FORMATS)
    )
    viewer = Viewer(daemon, "depth16")
    for name in DEEP_FORMATS:
        assert list(viewer.array(name, format="gray")[32, 4::9]) == [255, 226, 179, 150, 105, 76, 29, 0], name


@pytest.mark.parametrize("colormap", ["turbo", "inferno"])
def test_colormaps_are_opencvs_and_no_depth_is_black(daemon, colormap):
    viewer = Viewer(daemon, "heat")
    levels = viewer.array("heat", format="gray", window="1000,3000")
    assert largest_error(levels, (255 * (DEPTHS - 1000) / 2000).clip(0, 255)) <= 0.501
    assert len(np.unique(levels)) > 240
    expected = cv2.applyColorMap(levels, getattr(cv2, f"COLORMAP_{colormap.upper()}"))
    keys = {"format": "bgr", "window": "1000,3000", "colormap": colormap}
    assert (viewer.array("heat", **keys) == expected).all()
    assert (viewer.array("depth", **keys) == expected * (DEPTHS[..., None] > 0)).all()


def test_an_automatic_window_spans_the_scene(daemon):
    viewer = Viewer(daemon, "depth")
    levels = viewer.array("depth", format="gray", window="auto")
    low, high = daemon.camera("depth")["auto_window"]
    assert [low, high] == pytest.approx(np.percentile(DEPTHS[DEPTHS > 0], [1, 99]), abs=60)
    assert largest_error(levels, (255 * (DEPTHS - low) / (high - low)).clip(0, 255)) <= 0.501
    assert daemon.wait_state("heat")["auto_window"][0] == 0


def test_depth_is_not_averaged_unless_that_is_asked_for(daemon):
    viewer = Viewer(daemon, "depth")
    small = {"format": "gray16", "size": "16x12"}
    means = DEPTHS.reshape(12, 3, 16, 3).mean(axis=(1, 3))
    assert (viewer.array("depth", **small) == DEPTHS[1::3, 1::3]).all()
    assert largest_error(viewer.array("depth", **small, filter="area"), means) <= 0.51
    assert largest_error(viewer.array("heat", **small), means) <= 0.51


def test_other_cameras_refuse_these_keys(daemon):
    daemon.wait_state("video")
    for key, value in {"format": "gray16", "window": "auto", "colormap": "turbo"}.items():
        with pytest.raises(LibraryError, match=f"{key}: .*deep gray or depth") as refusal:
            daemon.subscribe("video", **{key: value})
        assert refusal.value.code == Code.INVALID


def test_snap_saves_16_bits_or_false_colour(machine, daemon):
    def snap(*keys):
        machine.run(FRAMECAST, "snap", "depth", "-o", "a.png", *keys)
        return cv2.imread(machine.folder / "a.png", cv2.IMREAD_UNCHANGED)

    assert (snap("--format", "gray16") == DEPTHS).all()
    keys = {"format": "bgr", "window": "auto", "colormap": "turbo", "size": "20x20", "filter": "bilinear"}
    assert (
        snap(*(f"--{key}={value}" for key, value in keys.items()))
        == Viewer(daemon, "depth").array("depth", **keys)
    ).all()


def test_snap_ignores_the_alpha_of_a_raw_frame(machine, start_daemon):
    (machine.folder / "clip").write_bytes(bytes([10, 20, 200, 0]) * 16 * 8)
    start_daemon("cameras: {cam: {file: clip, format: bgra, size: 16x8}}")
    machine.run(FRAMECAST, "snap", "cam", "--format", "raw", "-o", "a.png")
    assert (cv2.imread(machine.folder / "a.png", cv2.IMREAD_UNCHANGED) == (10, 20, 200, 255)).all()


def test_a_recording_keeps_the_numbers_for_ffmpeg_and_for_a_replay(machine, daemon, start_daemon, ffmpeg):
    machine.run(FRAMECAST, "record", "depth", "--format", "gray16", "-n", "2", "-o", "a.y4m")
    ffmpeg("-i a.y4m -f rawvideo -pix_fmt gray16le theirs")
    assert (machine.folder / "theirs").read_bytes() == 2 * stored(DEPTHS, "gray16")
    daemon.stop()
    replay = start_daemon("cameras: {cam: {file: a.y4m, size: 48x36, outputs: {numbers: {format: gray16}}}}")
    assert (Viewer(replay, "cam").array("cam/numbers") == DEPTHS).all()


def test_a_scene_in_a_sliver_of_the_range_is_not_called_black(machine, start_daemon):
    clips = {"near": np.full(SHAPE, 300), "none": np.zeros(SHAPE)}
    for name, samples in clips.items():
        (machine.folder / name).write_bytes(stored(samples, "depth16"))
    daemon = start_daemon("cameras:\n" + "".join(file_camera(name, "depth16", SHAPE) for name in clips))
    wait_for(lambda: daemon.camera("none")["picture"] == "black", "a black picture")
    assert daemon.camera("near")["picture"] != "black"
