#!/usr/bin/env python3
"""Finds a Bayer camera's white balance and colour matrix from a ColorChecker chart of 24 patches.

Hold the chart square to the camera, with its gray row at the bottom, in the camera's working light.
The camera's `isp` must have its `black_level`, and no `colour_matrix` or `gamma`.
"""

from __future__ import annotations

import argparse
import sys

import numpy as np
from numpy.typing import NDArray

import framecast

Colours = NDArray[np.float64]

ROWS, COLUMNS = 4, 6
# X-Rite's sRGB values, in reading order.
CHART = np.array([
    [115, 82, 68], [194, 150, 130], [98, 122, 157], [87, 108, 67], [133, 128, 177], [103, 189, 170],
    [214, 126, 44], [80, 91, 166], [193, 90, 99], [94, 60, 108], [157, 188, 64], [224, 163, 46],
    [56, 61, 150], [70, 148, 73], [175, 54, 60], [231, 199, 31], [187, 86, 149], [8, 133, 161],
    [243, 243, 242], [200, 200, 200], [160, 160, 160], [122, 122, 121], [85, 85, 85], [52, 52, 52],
]) / 255  # fmt: skip
GRAYS = slice(18, 24)
PATCH_PIXELS = 20


def to_linear(srgb: Colours) -> Colours:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Colours) -> Colours:
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def read_patches(camera: str, crop: str | None) -> Colours:
    """The mean linear colour of the middle of each patch."""
    size = (COLUMNS * PATCH_PIXELS, ROWS * PATCH_PIXELS)
    with framecast.Subscriber(camera, format="rgb_planar_f32", crop=crop, size=size) as subscriber:
        frame = subscriber.next(timeout=10)
        if frame is None:
            sys.exit(f"{camera} gives no frames: {subscriber.state().reason}")
        planes = to_linear(frame.array.astype(np.float64))
    middle = slice(PATCH_PIXELS // 4, -PATCH_PIXELS // 4)
    patches = planes.reshape(3, ROWS, PATCH_PIXELS, COLUMNS, PATCH_PIXELS)[:, :, middle, :, middle]
    return np.asarray(patches.mean(axis=(2, 4)).reshape(3, -1).T)


def check_patches(patches: Colours) -> None:
    if not (np.diff(patches[GRAYS, 1]) < 0).all() or patches[GRAYS].min() <= 0:
        sys.exit("The bottom row does not fall from white to black. Turn the chart, or correct --crop.")
    if patches.max() > 0.98:
        sys.exit("A patch is clipped. Lower the exposure, or let the chart fill more of the picture.")


def fit_matrix(seen: Colours, wanted: Colours) -> Colours:
    """By least squares. Each row sums to 1, so that gray stays gray."""
    green = seen[:, 1:2]
    red_weights, blue_weights = np.linalg.lstsq(seen[:, ::2] - green, wanted - green, rcond=None)[0]
    return np.stack([red_weights, 1 - red_weights - blue_weights, blue_weights], axis=1)


def error_in_steps(linear: Colours) -> float:
    return float(255 * np.abs(to_srgb(linear) - CHART).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera")
    parser.add_argument("--crop", metavar="X,Y,WIDTH,HEIGHT", help="the patches' place in the picture")
    arguments = parser.parse_args()

    patches = read_patches(arguments.camera, arguments.crop)
    isp = framecast.status()["cameras"].get(arguments.camera, {}).get("isp")
    if isp is None:
        sys.exit(f"{arguments.camera} is not the name of a Bayer camera.")
    check_patches(patches)

    wanted = to_linear(CHART)
    gains = wanted[GRAYS].sum(axis=0) / patches[GRAYS].sum(axis=0)
    red, blue = gains[::2] / gains[1] * isp["white_balance"]
    matrix = fit_matrix(patches * gains, wanted)
    before, after = error_in_steps(patches * gains[1]), error_in_steps(patches * gains @ matrix.T)
    print(f"white_balance: [{red:.2f}, {blue:.2f}]")
    print(f"colour_matrix: [{', '.join(f'{weight:.2f}' for weight in matrix.flat)}]")
    print(f"# The mean error is {before:.0f} of 255 now, and {after:.0f} with these.")


if __name__ == "__main__":
    try:
        main()
    except framecast.Error as error:
        sys.exit(str(error))
