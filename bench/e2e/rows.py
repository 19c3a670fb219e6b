"""The loads that are measured, and the settings that they share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

CLIP_PICTURES = 4
MOST_FPS = 1000
# A subscriber's default. Each hold is one more slot in the ring.
HOLDS = 3


@dataclass(frozen=True)
class Settings:
    build: Path
    width: int
    height: int
    fps: int
    backend: str
    memory: str
    seconds: float | None  # None: each row's own


@dataclass(frozen=True)
class Row:
    id: str
    title: str
    design: str = "framecast"
    cameras: int = 1
    subscribers: int = 1  # of each camera
    staggered: bool = True
    cuda: bool = False  # of the subscribers
    spin: bool = False
    by_copy: bool = False
    driver_way: str = ""  # how a fake V4L2 driver is captured from, in place of a file
    one_thread: bool = False
    jpeg: bool = False  # the clip is Motion JPEG
    wish: str = "rgba"  # or small, which is a quarter of each side, or raw
    speed: int = 1  # times the usual frame rate; the subscribers of a faster row take every frame
    busy: int = 0  # processes that keep the GPU busy
    seconds: float = 10

    @property
    def backend(self) -> str:
        return "cuda" if self.id.startswith("gpu-") else "cpu"

    @property
    def times_itself(self) -> bool:
        """As a floor does, which has no subscriber."""
        return self.design != "framecast" and self.subscribers == 0

    @property
    def readers(self) -> int:
        """How many files of samples it gives."""
        return self.cameras * (1 if self.times_itself else self.subscribers)

    def bytes_needed(self, settings: Settings) -> int:
        """Generous: the rings, and each subscriber's own memory."""
        pixels = settings.width * settings.height
        rings = pixels * (2 * 2 * CLIP_PICTURES + 4 * (2 + HOLDS * self.subscribers))
        rings += pixels * 64 if self.jpeg else 0  # for decoders and backlogs
        return self.cameras * (rings + self.subscribers * (8 << 20))


class SkippedError(Exception):
    """The row cannot run here."""


class FailedError(Exception):
    """The row ran and went wrong."""


def all_rows(many: int) -> list[Row]:
    four = "4 staggered cameras"
    return [
        Row("gpu-host", f"{four}, host subscribers", cameras=4),
        Row("gpu-cuda", f"{four}, CUDA subscribers", cameras=4, cuda=True),
        Row("gpu-spin", f"{four}, host subscribers that spin", cameras=4, spin=True),
        Row("gpu-copy", f"{four}, capture by copy", cameras=4, by_copy=True),
        Row("gpu-registered", f"{four}, a driver's registered buffers", cameras=4, driver_way="registered"),
        Row("gpu-lent", f"{four}, the same driver in our buffers", cameras=4, driver_way="pinned"),
        Row("gpu-busy-1", f"{four} beside a busy process", cameras=4, busy=1),
        Row("gpu-busy-3", f"{four} beside 3 busy processes", cameras=4, busy=3),
        Row("gpu-mjpeg", "1 MJPEG camera", jpeg=True),
        Row("gpu-together", "4 cameras that fire together", cameras=4, staggered=False),
        Row("gpu-many", f"{many} staggered cameras", cameras=many, seconds=60),
        Row("gpu-many-floor", "The same: upload and download alone", "gpu-link", cameras=many, subscribers=0),
        Row("gpu-subs-1", "1 camera, 1 subscriber"),
        Row("gpu-subs-32", "1 camera, 32 subscribers", subscribers=32),
        Row("gpu-unwatched", "1 camera that nobody watches", subscribers=0, seconds=2),
        Row("gpu-naive", f"{four}: copy in, convert, copy out", "naive", cameras=4),
        Row("gpu-npp", f"{four}: NPP with pageable copies", "npp", cameras=4),
        Row("gpu-floor", f"{four}: the download alone", "gpu-floor", cameras=4, subscribers=0),
        Row("cpu-host", "1 camera, 4 subscribers", subscribers=4),
        Row("cpu-one-thread", "The same on one thread", subscribers=4, one_thread=True),
        Row("cpu-mjpeg-small", "1 MJPEG camera, to a quarter of each side", jpeg=True, wish="small"),
        Row("cpu-mjpeg-raw", "1 MJPEG camera, as it is", jpeg=True, wish="raw"),
        Row("cpu-mjpeg-fast", "1 MJPEG camera at 3 times the rate", jpeg=True, speed=3),
        Row("cpu-unwatched", "1 camera that nobody watches", subscribers=0, seconds=2),
        Row("cpu-gstreamer", "videoconvert ! shmsink", "gstreamer", subscribers=4, one_thread=True),
        Row("cpu-gstreamer-threads", "The same with a thread for each CPU", "gstreamer", subscribers=4),
        Row("cpu-zeromq", "libyuv, and whole frames over ZeroMQ", "zeromq", subscribers=4),
        Row("cpu-libyuv", "libyuv's conversion alone, on one thread", "libyuv", subscribers=0),
        Row("cpu-floor", "Loads and stores alone, on one thread", "cpu-floor", subscribers=0),
    ]
