"""Test clips, and what should become of them. Shares no code with the product."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from support.programs import Frame

Pixels = NDArray[np.uint8]

KR_KB = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
COLOUR_SPACES = [(matrix, levels) for matrix in KR_KB for levels in ("limited", "full")]

# White, yellow, cyan, green, magenta, red, blue, black.
BARS = [[255 * (bits >> shift & 1) for shift in (1, 2, 0)] + [255] for bits in range(7, -1, -1)]

# vivid's bars are this close to BARS. A wrong matrix or range is off by 10 or more.
VIVID_ERROR = 4


def noise(frames: int, width: int, height: int, seed: int = 1) -> Pixels:
    """UYVY, shaped (frames, rows, bytes of a row), in which no two frames or rows are alike."""
    return np.random.default_rng(seed).integers(0, 256, (frames, height, 2 * width), dtype=np.uint8)


def save_clip(path: Path, clip: Pixels, stride: int = 0) -> Path:
    """Writes raw frames, with each row padded to `stride` by 0xFF."""
    padding = max(0, stride - clip.shape[-1])
    np.pad(clip, ((0, 0), (0, 0), (0, padding)), constant_values=0xFF).tofile(path)
    return path


def to_rgba(uyvy: Pixels, matrix: str, levels: str) -> Pixels:
    """The standard's conversion in float64, shaped (..., rows, columns, 4)."""
    kr, kb = KR_KB[matrix]
    black, luma_steps, chroma_steps = (16, 219, 224) if levels == "limited" else (0, 255, 255)
    values = uyvy.astype(np.float64)
    y = (values[..., 1::2] - black) / luma_steps
    cb, cr = (np.repeat(values[..., at::4] - 128, 2, axis=-1) / chroma_steps for at in (0, 2))
    r = y + 2 * (1 - kr) * cr
    b = y + 2 * (1 - kb) * cb
    g = (y - kr * r - kb * b) / (1 - kr - kb)
    rgba: Pixels = np.rint(255 * np.stack([r, g, b, np.ones_like(y)], axis=-1).clip(0, 1)).astype(np.uint8)
    return rgba


def distance(actual: bytes, expected: Pixels) -> int:
    """The largest difference in any byte."""
    assert len(actual) == expected.size
    return int(np.abs(np.frombuffer(actual, np.uint8).astype(np.int16) - expected.ravel()).max())


def bar_error(frame: Frame) -> int:
    """How far the frame's colour bars are from pure, in steps of the worst channel."""
    return int(np.abs(np.array(frame.bars) - np.array(BARS)).max())
