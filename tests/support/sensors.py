"""Raw clips as sensors store them, and frames as arrays. Shares no code with the product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from support.programs import Service

Samples = NDArray[Any]

ORDERS = ["rggb", "bggr", "grbg", "gbrg"]
BAYER_FORMATS = [
    f"bayer_{order}{depth}" for order in ORDERS for depth in ("8", "10", "12", "14", "16", "10p", "12p")
]
DEEP_FORMATS = ["gray10", "gray12", "gray14", "gray16", "gray16be", "gray10p", "gray12p", "depth16"]


def bits_of(format: str) -> int:
    return int("".join(filter(str.isdigit, format)))


def stored(samples: Samples, format: str) -> bytes:
    """Rows of samples as `format` holds them. A packed row has whole groups."""
    bits = bits_of(format)
    if not format.endswith("p"):
        return samples.astype("u1" if bits == 8 else ">u2" if format.endswith("be") else "<u2").tobytes()
    extra = bits - 8
    groups = samples.astype(int).reshape(-1, 8 // extra)
    rest = ((groups % 2**extra) << (extra * np.arange(8 // extra))).sum(axis=1, keepdims=True)
    return np.hstack([groups >> extra, rest]).astype("u1").tobytes()


def mosaic_of(rgb: Samples, order: str) -> Samples:
    mosaic = np.empty(rgb.shape[:2], rgb.dtype)
    for site, letter in enumerate(order):
        y, x = divmod(site, 2)
        mosaic[y::2, x::2] = rgb[y::2, x::2, "rgb".index(letter)]
    return mosaic


def file_camera(name: str, format: str, shape: tuple[int, ...], keys: str = "") -> str:
    """A line of `cameras`, for the file of the same name."""
    return f"  {name}: {{file: {name}, format: {format}, size: {shape[1]}x{shape[0]}, fps: 20, {keys}}}\n"


class Viewer:
    """Takes one frame at a time, with any output keys."""

    def __init__(self, daemon: Service, stream: str) -> None:
        self._probe = daemon.subscribe(stream, format="raw")

    def frame(self, stream: str, **keys: object) -> Any:
        self._probe.close()
        (frame,) = self._probe.subscribe(stream, **keys).take(1)
        return frame

    def array(self, stream: str, **keys: object) -> Samples:
        """Shaped (rows, columns), with colours after those, or with float planes before them."""
        frame = self.frame(stream, **keys)
        shape = (frame.height, frame.width)
        if "planar" in frame.format:
            return np.frombuffer(frame.data, f"float{frame.format[-2:]}").reshape(3, *shape)
        if frame.format.startswith("gray"):
            return np.frombuffer(frame.data, "<u2" if frame.format == "gray16" else "u1").reshape(shape)
        return np.frombuffer(frame.data, "u1").reshape(*shape, -1)


def largest_error(actual: Samples, expected: Samples) -> float:
    assert actual.shape == expected.shape
    return float(np.abs(actual.astype(float) - expected).max())
