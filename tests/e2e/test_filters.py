"""Filters, interpolated chroma and the less usual video formats, against OpenCV and ffmpeg."""

import cv2
import numpy as np
import pytest

from support.machine import need
from support.sensors import Viewer, file_camera, largest_error

WIDTH, HEIGHT = 96, 60
SIZES = [(72, 45), (37, 23), (28, 28), (200, 131), (112, 70), (7, 100)]


def unclipped_noise(count):
    return np.random.default_rng(1).integers(100, 156, count, dtype="u1").tobytes()


@pytest.fixture
def show(machine, start_daemon):
    def start(format, data, keys=""):
        (machine.folder / "cam").write_bytes(data)
        return Viewer(start_daemon("cameras:\n" + file_camera("cam", format, (HEIGHT, WIDTH), keys)), "cam")

    return start


@pytest.fixture
def by_ffmpeg(machine, ffmpeg):
    def convert(arguments):
        ffmpeg(f"{arguments} -f rawvideo -y theirs")
        return np.fromfile(machine.folder / "theirs", "u1")

    return convert


@pytest.mark.parametrize("format", ["uyvy", "nv12", "bgr"])
def test_bilinear_and_nearest_are_opencvs(show, format):
    viewer = show(format, unclipped_noise(WIDTH * HEIGHT * {"uyvy": 4, "nv12": 3, "bgr": 6}[format] // 2))
    for turn in ({}, {"rotate": 90}):
        whole = viewer.array("cam", format="rgb", **turn)
        for size in SIZES:
            keys = {"format": "rgb", "size": "{}x{}".format(*size), **turn}
            linear = cv2.resize(whole, size, interpolation=cv2.INTER_LINEAR)
            assert largest_error(viewer.array("cam", filter="bilinear", **keys), linear) <= 1, size
            nearest = cv2.resize(whole, size, interpolation=cv2.INTER_NEAREST_EXACT)
            assert (viewer.array("cam", filter="nearest", **keys) == nearest).all(), size


@pytest.mark.parametrize(
    ("format", "theirs"), [("i420", "yuv420p"), ("i422", "yuv422p"), ("mjpeg", "yuv420p")]
)
def test_linear_chroma_is_zimgs(machine, show, by_ffmpeg, format, theirs):
    planes = unclipped_noise(WIDTH * HEIGHT * (4 if theirs == "yuv422p" else 3) // 2)
    (machine.folder / "planes").write_bytes(planes)
    source = f"-f rawvideo -pix_fmt {theirs} -s {WIDTH}x{HEIGHT} -i planes"
    need(" zscale " in machine.run("ffmpeg", "-filters").stdout, "ffmpeg", "it has no zscale")
    if format == "mjpeg":
        noise = np.frombuffer(unclipped_noise(WIDTH * HEIGHT * 3), "u1").reshape(HEIGHT, WIDTH, 3)
        viewer = show(format, cv2.imencode(".jpg", noise, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes())
        (machine.folder / "planes").write_bytes(viewer.frame("cam", format="i420").data)
    else:
        viewer = show(format, planes)
    siting, levels = ("center", "full") if format == "mjpeg" else ("left", "limited")
    zscale = f"zscale=f=bilinear:cin={siting}:min=470bg:rin={levels}:r=full:d=none"
    green, blue, red = by_ffmpeg(f"{source} -vf {zscale},format=gbrp").reshape(3, HEIGHT, WIDTH)
    expected = np.dstack([red, green, blue])
    assert largest_error(viewer.array("cam", format="rgb", chroma="linear"), expected) <= 1
    assert largest_error(viewer.array("cam", format="rgb"), expected) > 10


@pytest.mark.parametrize(
    ("format", "theirs", "pixel_bytes"),
    [
        ("nv24", "nv24", 3),
        ("nv42", "nv42", 3),
        ("rgba", "rgb0", 4),
        ("bgra", "bgr0", 4),
        ("rgbx", "rgb0", 4),
        ("bgrx", "bgr0", 4),
        ("rgb565", "rgb565le", 2),
    ],
)
def test_a_format_means_what_it_does_to_ffmpeg(show, by_ffmpeg, format, theirs, pixel_bytes):
    viewer = show(format, unclipped_noise(WIDTH * HEIGHT * pixel_bytes))
    exact = "-sws_flags accurate_rnd+full_chroma_int+full_chroma_inp"
    expected = by_ffmpeg(f"-f rawvideo -pix_fmt {theirs} -s {WIDTH}x{HEIGHT} -i cam {exact} -pix_fmt rgb24")
    rgba = viewer.array("cam")
    assert largest_error(rgba[..., :3], expected.reshape(HEIGHT, WIDTH, 3)) <= (
        1 if format.startswith("nv") else 0
    )
    assert (rgba[..., 3] == 255).all()


def test_the_planar_outputs_hold_the_same_samples_in_another_order(show):
    viewer = show("uyvy", unclipped_noise(WIDTH * HEIGHT * 2))
    nv12, luma = viewer.frame("cam", format="nv12").data, WIDTH * HEIGHT
    assert viewer.frame("cam", format="i420").data == nv12[:luma] + nv12[luma::2] + nv12[luma + 1 :: 2]
    for bits in (32, 16):
        rgb, bgr = (
            viewer.array("cam", format=f"{order}_planar_f{bits}", mean="0.1,0.2,0.3")
            for order in ("rgb", "bgr")
        )
        assert (bgr == rgb[::-1]).all()


def test_a_mislabelled_order_is_put_right_for_raw_too(show):
    data = unclipped_noise(WIDTH * HEIGHT * 3)
    viewer = show("rgb", data, "swap_red_blue: true")
    assert viewer.frame("cam", format="bgr").data == data
    raw = viewer.frame("cam", format="raw")
    assert (raw.format, raw.data) == ("bgr", data)
