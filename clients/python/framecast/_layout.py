"""The shape that each format has as an array."""

from __future__ import annotations

from typing import NamedTuple

from ._errors import InvalidError


class Plane(NamedTuple):
    """Where a plane lies in its frame, in bytes."""

    offset: int
    stride: int
    row_bytes: int
    rows: int


class Layout(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    item_size: int = 1  # anything larger is a float


_CHANNELS = {"rgba": 4, "bgra": 4, "rgb": 3, "bgr": 3, "uyvy": 2, "yuyv": 2, "yvyu": 2, "vyuy": 2}
_ITEM_SIZES = {"rgb_planar_f32": 4, "rgb_planar_f16": 2}


def of_plane(format: str, plane: Plane) -> Layout:
    item = _ITEM_SIZES.get(format, 1)
    return Layout(plane.offset, (plane.rows, plane.row_bytes // item), (plane.stride, item), item)


def of_frame(format: str, planes: tuple[Plane, ...], size: int) -> Layout:
    first = planes[0]
    if format == "mjpeg":
        return Layout(first.offset, (size,), (1,))
    if format in _CHANNELS:
        channels = _CHANNELS[format]
        shape = (first.rows, first.row_bytes // channels, channels)
        return Layout(first.offset, shape, (first.stride, channels, 1))
    if format in _ITEM_SIZES:
        offset, area, strides, item = of_plane(format, first)
        return Layout(offset, (3, *area), (planes[1].offset - offset, *strides), item)

    # Gray, or YUV planes below each other in rows as wide as the first's, as OpenCV has them.
    adjoining = all(a.offset + a.stride * a.rows == b.offset for a, b in zip(planes, planes[1:]))
    alike = all((plane.stride, plane.row_bytes) == (first.stride, first.row_bytes) for plane in planes)
    unpadded = all(plane.stride == plane.row_bytes for plane in planes)
    rows, rest = divmod(sum(plane.stride * plane.rows for plane in planes), first.stride)
    if rest or not adjoining or not (alike or unpadded):
        raise InvalidError(f"the planes of this {format} frame do not form one array; use plane()")
    return Layout(first.offset, (rows, first.row_bytes), (first.stride, 1))
