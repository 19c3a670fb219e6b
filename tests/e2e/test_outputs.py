"""Each output key, and the life of configured and requested outputs."""

import itertools

import numpy as np
import pytest

from support.machine import wait_for
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import (
    FRAMECAST,
    FRAMECASTD,
    MATRIX,
    RANGE,
    Code,
    LibraryError,
    Probe,
    flawless,
    write_config,
)

CLIP = noise(3, 50, 30)

# Red and green tell each pixel's place.
COLUMNS, ROWS = np.meshgrid(np.arange(60), np.arange(40))
RAMP = np.stack([4 * COLUMNS, 4 * ROWS, np.full_like(ROWS, 255)], axis=-1).astype(np.uint8)

CAMERAS = """
    cameras:
      cam:
        file: clip.uyvy
        format: uyvy
        size: 50x30
        stride: 112
        fps: 60
        outputs:
          small: {format: bgr, size: 20x10}
          twin: {format: BGR24, size: [20, 10], fit: stretch, pad: 7}
          luma: {format: gray}
          net: {format: rgb_planar_f16, size: 32x32, fit: letterbox, mean: 0.5}
      ramp: {file: ramp.rgb, format: rgb, size: 60x40, fps: 200}
      wide: {file: ramp.rgb, format: rgb, size: 60x40, fps: 200, pixel_aspect: "4:3"}
      bars: {pattern: bars, size: 320x64, fps: 60}
"""


@pytest.fixture
def daemon(machine, start_daemon):
    save_clip(machine.folder / "clip.uyvy", CLIP, 112)
    RAMP.tofile(machine.folder / "ramp.rgb")
    return start_daemon(CAMERAS)


@pytest.fixture
def look(machine):
    """One frame of a stream, with its pixels."""
    probe = Probe(machine)

    def one_frame(stream, **options):
        (frame,) = probe.subscribe(stream, **options).take(1)
        probe.close()
        return frame

    return one_frame


def rgb_of(frame):
    return np.frombuffer(frame.data, np.uint8).reshape(frame.height, frame.width, 3)


def requested(daemon, camera):
    return {name: output for name, output in daemon.camera(camera)["outputs"].items() if output["requested"]}


def refusal(probe, stream, **options):
    with pytest.raises(LibraryError) as caught:
        probe.subscribe(stream, **options)
    return caught.value.code, str(caught.value)


def test_each_format_agrees_with_numpy(daemon, look):
    def shown(name, **options):
        frame = look("cam", format=name, **options)
        assert (frame.format, frame.width, frame.height) == ("uyvy" if name == "raw" else name, 50, 30)
        uyvy = CLIP[frame.driver_sequence % len(CLIP)]
        return frame, uyvy, to_rgba(uyvy, "bt601", "limited")

    for name in ["rgba", "bgra", "rgb", "bgr"]:
        frame, _, rgba = shown(name)
        assert distance(frame.data, rgba[..., ["rgba".index(letter) for letter in name]]) <= 1, name

    frame, uyvy, _ = shown("raw")
    assert frame.data == uyvy.tobytes()

    frame, uyvy, _ = shown("gray")
    assert distance(frame.data, np.rint((uyvy[:, 1::2] - 16.0) * 255 / 219).clip(0, 255)) <= 1
    assert frame.range == RANGE["full"]

    frame, uyvy, _ = shown("nv12")
    assert frame.data[:1500] == uyvy[:, 1::2].tobytes()
    assert distance(frame.data[1500:], np.rint(uyvy[:, ::2].reshape(15, 2, 50).mean(axis=1))) <= 1
    assert (frame.matrix, frame.range) == (MATRIX["bt601"], RANGE["limited"])

    mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    for name, size in [("rgb_planar_f32", 4), ("rgb_planar_f16", 2)]:
        frame, _, rgba = shown(name, mean=mean, std=list(std))
        assert frame.planes == [[plane * 1500 * size, 50 * size, 50 * size, 30] for plane in range(3)]
        values = np.frombuffer(frame.data, f"f{size}").reshape(3, 30, 50).transpose(1, 2, 0)
        assert np.abs((values * std + mean) * 255 - rgba[..., :3]).max() < 1.2, name


def assert_maps_to_its_source(frame):
    """to_camera gives, for the centre of each pixel of the picture, the place that its colour tells."""
    pixels = rgb_of(frame)
    ys, xs = np.nonzero(pixels[..., 2] == 255)
    mapped = np.reshape(frame.to_camera, (2, 3)) @ [xs + 0.5, ys + 0.5, np.ones(len(xs))]
    assert np.abs(mapped - (pixels[ys, xs, :2].T / 4 + 0.5)).max() <= 0.5


def test_crop_then_flip_then_rotate_then_scale(daemon, look):
    flips = {"none": np.asarray, "horizontal": np.fliplr, "vertical": np.flipud}
    for flip, rotate in itertools.product(flips, [0, 90, 180, 270]):
        keys = {"format": "rgb", "crop": "1,3,45,30", "flip": flip, "rotate": rotate}
        expected = np.rot90(flips[flip](RAMP[3:33, 1:46]), -rotate // 90)
        frame = look("ramp", **keys)
        assert np.array_equal(rgb_of(frame), expected), keys
        assert_maps_to_its_source(frame)

        height, width = expected.shape[0] // 3, expected.shape[1] // 3
        frame = look("ramp", size=(width, height), **keys)
        assert distance(frame.data, expected.reshape(height, 3, width, 3, 3).mean(axis=(1, 3))) <= 1, keys
        assert_maps_to_its_source(frame)


def test_fits_honour_the_pixel_aspect(daemon, look):
    cases = [
        # The picture's place in the frame, the frame's corners in the camera, and its pixel aspect.
        ("ramp", "stretch", 0, (0, 0, 24, 24), (0, 0, 60, 40), 1.5),
        ("ramp", "letterbox", 0, (0, 4, 24, 20), (0, -10, 60, 50), 1),
        ("ramp", "letterbox", 90, (4, 0, 20, 24), (0, 50, 60, -10), 1),
        ("ramp", "cover", 0, (0, 0, 24, 24), (10, 0, 50, 40), 1),
        ("wide", "stretch", 0, (0, 0, 24, 24), (0, 0, 60, 40), 2),
        ("wide", "letterbox", 0, (0, 6, 24, 18), (0, -20, 60, 60), 1),
        ("wide", "cover", 270, (0, 0, 24, 24), (45, 0, 15, 40), 1),
    ]
    for case in cases:
        camera, fit, rotate, (left, top, right, bottom), corners, aspect = case
        frame = look(camera, format="rgb", size="24x24", fit=fit, rotate=rotate, pad=(1, 2, 3))
        padding = np.ones((24, 24), bool)
        padding[top:bottom, left:right] = False
        assert np.array_equal((rgb_of(frame) == (1, 2, 3)).all(axis=-1), padding), case
        mapped = np.reshape(frame.to_camera, (2, 3)) @ [[0, 24], [0, 24], [1, 1]]
        assert list(mapped.T.ravel()) == pytest.approx(corners), case
        assert frame.pixel_aspect == pytest.approx(aspect), case
        assert_maps_to_its_source(frame)
    assert_maps_to_its_source(look("wide", format="rgb", size="150x170", fit="letterbox", flip="vertical"))


def test_options_override_and_undo_the_keys_of_a_stream(daemon, look):
    def shape(stream, **options):
        frame = look(stream, **options)
        return frame.format, frame.width, frame.height

    assert shape("cam") == ("rgba", 50, 30)
    assert shape("cam/net") == ("rgb_planar_f16", 32, 32)
    assert shape("cam/net", size=(16, 8)) == ("rgb_planar_f16", 16, 8)
    assert shape("cam/net", format="rgb", mean=None, size=None) == ("rgb", 50, 30)


def test_equal_specs_share_a_conversion_and_unwatched_ones_convert_nothing(daemon):
    sharers = [
        daemon.subscribe("cam/small"),
        daemon.subscribe("cam/twin"),
        daemon.subscribe("cam", format="bgr", size="20x10"),
    ]
    turned = [
        daemon.subscribe("cam", rotate=180, flip="horizontal"),
        daemon.subscribe("cam", flip="vertical"),
    ]
    for group in (sharers, turned):
        assert len({probe.take(1)[0].epoch for probe in group}) == 1
    (shared,) = requested(daemon, "cam").values()
    assert (len(shared["subscribers"]), shared["slots"]) == (2, 2 + 2 * 3)

    outputs = daemon.camera("cam")["outputs"]
    assert outputs["small"]["slots"] == outputs["twin"]["slots"] == 2 + 3 * 3
    assert outputs["small"]["frames"] > 0 == outputs["luma"]["frames"] == outputs["net"]["frames"]


def test_a_requested_output_goes_with_its_last_subscriber(daemon):
    for camera in daemon.status()["cameras"]:
        daemon.wait_state(camera)
    before = daemon.status()["memory"]["used"]
    first, second = (daemon.subscribe("cam", size="512x512") for _ in range(2))
    first.take(1)
    (name,) = requested(daemon, "cam")
    assert daemon.status()["memory"]["used"] >= before + 8 * 2**20

    first.close()
    wait_for(lambda: len(daemon.output("cam", name)["subscribers"]) == 1, "the first to leave")
    second.take(2)
    second.process.stop(9)
    wait_for(lambda: not requested(daemon, "cam"), "the output to go")
    wait_for(lambda: daemon.status()["memory"]["used"] == before, "its memory to be freed")


def test_outputs_that_come_and_go_cost_another_no_frame(machine, start_daemon, look):
    daemon = start_daemon("cameras: {bars: {pattern: bars, size: 320x64, fps: 60}}")
    steady = daemon.subscribe("bars", mode="ordered", backlog=64)
    steady.start_watching(90)
    for step in range(20):
        look("bars", format=["gray", "nv12", "rgb_planar_f32"][step % 3], size=(32 + 2 * step, 32))
    seen = steady.reply()
    # A loaded machine can make the source itself late. That is counted, and nothing else may be missing.
    assert seen["dropped"] <= sum(daemon.camera("bars")["dropped"].values())
    assert seen | {"dropped": 0} == flawless(90)


def test_a_camera_has_at_most_16_outputs(machine, start_daemon):
    outputs = ", ".join(f"o{width}: {{size: {width}x2}}" for width in range(1, 16))
    daemon = start_daemon(f"cameras: {{cam: {{pattern: bars, size: 64x16, outputs: {{{outputs}}}}}}}")
    last, late = daemon.subscribe("cam", format="gray"), Probe(machine)
    code, message = refusal(late, "cam", format="rgb")
    assert code == Code.LIMIT
    assert "16 outputs" in message
    late.subscribe("cam", format="gray").take(1)
    late.close()
    last.close()
    wait_for(lambda: not requested(daemon, "cam"), "room")
    assert late.subscribe("cam", format="rgb").take(1)[0].format == "rgb"


def test_fps_picks_frames_on_a_grid_that_cameras_share(start_daemon):
    rates = {"fast": 60, "slow": 50}
    daemon = start_daemon(
        "cameras:\n"
        + "".join(f"  {name}: {{pattern: bars, size: 64x16, fps: {rates[name]}}}\n" for name in rates)
    )
    ordered = {"mode": "ordered", "backlog": 64}
    for name in rates:
        thinned = daemon.subscribe(name, fps=24, **ordered)
        picked = thinned.take(1)
        assert (picked[0].fps_numerator, picked[0].fps_denominator) == (24, 1)
        every = [frame.timestamp_ns for frame in daemon.subscribe(name, **ordered).take(24)]
        firsts = [b for a, b in itertools.pairwise(every) if b * 24 // 10**9 > a * 24 // 10**9]
        while picked[-1].timestamp_ns < every[-1]:
            picked += thinned.take(4)
        assert [
            frame.timestamp_ns for frame in picked if every[0] < frame.timestamp_ns <= every[-1]
        ] == firsts


def test_field_rate_gives_each_field_its_own_time(machine, start_daemon):
    clip = np.full((1, 8, 32), 128, np.uint8)
    clip[:, 0::2, 1::2], clip[:, 1::2, 1::2] = 235, 16
    save_clip(machine.folder / "clip.uyvy", clip)
    daemon = start_daemon("""
        x-tape: &tape {file: clip.uyvy, format: uyvy, size: 16x8, fps: 25}
        cameras:
          tb: {<<: *tape, field: interlaced_tb, deinterlace: bob, field_rate: true}
          bt: {<<: *tape, field: interlaced_bt, deinterlace: bob, field_rate: true}
          woven: {<<: *tape, field: interlaced_bt, deinterlace: weave}
    """)
    for camera, shades in [("tb", (255, 0)), ("bt", (0, 255))]:
        frames = daemon.subscribe(camera, format="gray", mode="ordered", backlog=64).take(7)
        pairs = [(a, b) for a, b in itertools.pairwise(frames) if a.driver_sequence == b.driver_sequence]
        assert len(pairs) == 3
        for first, second in pairs:
            assert second.timestamp_ns - first.timestamp_ns == 20_000_000
            assert [first.data, second.data] == [bytes([shade]) * 128 for shade in shades]
            assert (first.fps_numerator, first.fps_denominator, first.field) == (50, 1, 0)

    first, second = daemon.subscribe("tb", format="raw", mode="ordered").take(2)
    assert first.driver_sequence < second.driver_sequence
    assert (first.fps_numerator, first.field, first.data) == (25, 1, clip.tobytes())
    probe = daemon.subscribe("woven")
    assert probe.take(1)[0].field == 2
    assert probe.subscribe("woven", size="16x4").take(1)[0].field == 0


IMPOSSIBLE = [
    ({"crop": [40, 0, 20, 20]}, "crop: ", "outside the picture of 50x30"),
    ({"format": "nv12", "size": "21x20"}, "size: ", "even width and height"),
    ({"format": "rgb", "mean": 0.5}, "mean: ", "does not apply to rgb"),
    ({"format": "raw", "flip": "vertical"}, "flip: ", "as captured"),
    ({"format": "rgb_planar_f32", "std": 0}, "std: ", "out of range"),
    ({"szie": "20x20"}, "szie: ", "did you mean 'size'"),
]


@pytest.mark.parametrize(("keys", "key", "cause"), IMPOSSIBLE, ids=[case[1][:-2] for case in IMPOSSIBLE])
def test_check_refuses_an_impossible_output(machine, keys, key, cause):
    path = write_config(
        machine, f"cameras:\n  cam:\n    pattern: bars\n    size: 50x30\n    outputs: {{a: {keys}}}"
    )
    message = machine.run(FRAMECASTD, "check", "-c", path, status=2).stderr
    assert f"{path}:5: cameras.cam.outputs.a.{key}" in message
    assert cause in message


def test_attach_refuses_an_impossible_output(machine, daemon):
    probe = Probe(machine)
    for keys, key, cause in [*IMPOSSIBLE, ({"format": "rgb"}, "mean: ", "mean=none")]:
        code, message = refusal(probe, "cam/net" if cause == "mean=none" else "cam", **keys)
        assert (code, key in message, cause in message) == (Code.INVALID, True, True), message
    assert not requested(daemon, "cam")


def test_an_output_that_does_not_suit_the_camera_says_why_and_spares_the_others(machine, start_daemon):
    daemon = start_daemon("cameras: {cam: {file: clip.y4m, outputs: {all: {}, part: {crop: [0, 0, 9, 4]}}}}")
    early = daemon.subscribe("cam", crop="0,0,8,5")
    (machine.folder / "new").write_bytes(b"YUV4MPEG2 W8 H4 F60:1 Cmono\nFRAME\n" + bytes(32))
    (machine.folder / "new").rename(machine.folder / "clip.y4m")
    daemon.subscribe("cam/all").take(1)
    state = early.state()
    assert (state["name"], state["reason_code"]) == ("offline", "output_unavailable")
    assert "reaches to 8x5" in state["reason"]
    assert daemon.output("cam", "all")["reason"] == ""
    assert "cam/part: crop: reaches to 9x4" in machine.run(FRAMECAST, "status").stdout
    code, message = refusal(Probe(machine), "cam/part")
    assert (code, "outside the picture of 8x4" in message) == (Code.INVALID, True)
