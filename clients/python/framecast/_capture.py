"""A stand-in for cv2.VideoCapture. It does not need OpenCV."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import ClosedError, Error, InvalidError
from ._frame import Frame
from ._subscriber import Subscriber

if TYPE_CHECKING:
    from numpy.typing import NDArray

# cv2.CAP_PROP_*
_POS_MSEC, _POS_FRAMES, _FRAME_WIDTH, _FRAME_HEIGHT, _FPS = 0, 1, 3, 4, 5

_log = logging.getLogger("framecast")


class VideoCapture:
    """Writable BGR copies of a stream's frames. As in OpenCV, a failure gives False and logs its cause.

    read() and grab() wait for `timeout` seconds, or for ever if it is None. The options are Subscriber's.
    """

    def __init__(self, stream: str | None = None, *, timeout: float | None = 10.0, **options: object) -> None:
        self._timeout = timeout
        self._subscriber: Subscriber | None = None
        self.release()
        if stream is not None:
            self.open(stream, **options)

    def __enter__(self) -> VideoCapture:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def open(self, stream: str, **options: object) -> bool:
        self.release()
        for key, only in (("format", "bgr"), ("device", "cpu")):
            if options.setdefault(key, only) != only:
                raise InvalidError(f"VideoCapture has only {key}={only!r}; use Subscriber for another")
        self._ordered = options.get("mode") == "ordered"
        try:
            self._subscriber = Subscriber(stream, **{"mean": "none", "std": "none", **options})
        except InvalidError:
            raise
        except Error as error:
            _log.warning("VideoCapture cannot open %r: %s", stream, error)
        return self.isOpened()

    def isOpened(self) -> bool:
        return self._subscriber is not None

    def release(self) -> None:
        subscriber, self._subscriber = self._subscriber, None
        if subscriber:
            subscriber.close()
        self._grabbed: Frame | None = None
        self._ahead: Frame | None = None  # taken by get(), and still owed to an ordered reader
        self._properties: dict[int, float] = {}
        self._count = 0

    def grab(self) -> bool:
        self._grabbed = None
        self._grabbed, self._ahead = self._ahead or self._next(), None
        if self._grabbed:
            self._count += 1
        return self._grabbed is not None

    def retrieve(self, image: NDArray[np.uint8] | None = None, flag: int = 0) -> tuple[bool, Any]:
        """The grabbed frame, in `image` if that has its shape and type, or else in a new array."""
        frame = self._grabbed
        if not frame:
            return False, None
        view = frame.array
        if image is None or (image.shape, image.dtype) != (view.shape, view.dtype):
            return True, view.copy()
        np.copyto(image, view)
        return True, image

    def read(self, image: NDArray[np.uint8] | None = None) -> tuple[bool, Any]:
        self.grab()
        return self.retrieve(image)

    def get(self, propId: int) -> float:
        """One of cv2.CAP_PROP_*, or 0 if there is no such thing. The first call may wait for a frame."""
        if propId == _POS_FRAMES:
            return float(self._count)
        if not self._properties and propId in (_FRAME_WIDTH, _FRAME_HEIGHT, _FPS):
            frame = self._next()
            self._ahead = frame if self._ordered else None
        return float(self._properties.get(propId, 0))

    def set(self, propId: int, value: float) -> bool:
        """Always False: the camera is shared. Give `size` or `fps` when opening."""
        return False

    def getBackendName(self) -> str:
        return "FRAMECAST"

    def _next(self) -> Frame | None:
        subscriber = self._subscriber
        if not subscriber:
            return None
        try:
            frame = subscriber.next(self._timeout)
            if not frame and subscriber.ended:
                return None
            if not frame:
                state = subscriber.state()
                _log.warning(
                    "VideoCapture has no frame of %r: %s", subscriber.stream, state.reason or state.name
                )
                return None
        except ClosedError:  # released by another thread
            return None
        self._properties = {
            _POS_MSEC: frame.timestamp_ns / 1e6,
            _FRAME_WIDTH: frame.width,
            _FRAME_HEIGHT: frame.height,
            _FPS: frame.fps,
        }
        return frame
