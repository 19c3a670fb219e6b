"""Finds edges with OpenCV. Only the line that opens the camera differs from a plain OpenCV script."""

import argparse
import sys

import cv2

import framecast


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stream")
    parser.add_argument("-n", "--count", type=int, default=30, help="frames to read")
    parser.add_argument("-o", "--output", default="edges.png", help="where to save the last one")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")

    capture = framecast.VideoCapture(arguments.stream)
    if not capture.isOpened():
        sys.exit(1)  # the cause has been logged
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    print(f"{width:g}x{height:g} at {capture.get(cv2.CAP_PROP_FPS):g} fps")

    for _ in range(arguments.count):
        ok, image = capture.read()
        if not ok:
            sys.exit(1)
        edges = cv2.Canny(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 50, 150)
        image[edges > 0] = (0, 0, 255)
    capture.release()
    if not cv2.imwrite(arguments.output, image):
        sys.exit(f"cannot write {arguments.output}")


if __name__ == "__main__":
    main()
