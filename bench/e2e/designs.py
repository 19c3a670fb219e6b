"""The command lines of framecast and of each peer."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path

from clip import Clip
from rows import FailedError, Row, Settings, SkippedError

# The producer of each peer, and what its build needs if it is optional.
PEERS = {
    "naive": ("e2e_cuda_peer", "CUDA"),
    "gpu-floor": ("e2e_cuda_peer", "CUDA"),
    "gpu-link": ("e2e_cuda_peer", "CUDA"),
    "npp": ("e2e_npp_peer", "NPP"),
    "gstreamer": ("e2e_gstreamer_peer", "GStreamer"),
    "zeromq": ("e2e_zeromq_peer", "libyuv"),
    "libyuv": ("e2e_zeromq_peer", "libyuv"),
    "cpu-floor": ("e2e_cpu_floor", None),
}


@dataclass(frozen=True)
class Commands:
    row: Row
    settings: Settings
    clip: Clip
    folder: Path

    def producer(self) -> list[str]:
        if self.row.design != "framecast":
            return self._measuring(*PEERS[self.row.design], role="producer")
        path = self.folder / "framecast.yaml"
        path.write_text(json.dumps(self._configuration(), indent=1))
        if self.row.driver_way:
            return self._measuring(
                "e2e_driver_daemon", "CUDA, or no tests", config=path, way=self.row.driver_way
            )
        return [str(self.settings.build / "bin/framecastd"), "-c", str(path), "--dir", str(self.folder)]

    def subscriber(self, index: int) -> list[str]:
        program, needs = PEERS["gstreamer"] if self.row.design == "gstreamer" else ("e2e_subscriber", None)
        return self._measuring(
            program, needs, role="subscriber", index=index, camera=index % self.row.cameras
        )

    def busy_process(self, index: int) -> list[str]:
        return self._measuring("e2e_busy_gpu", "CUDA", index=index)

    def jpeg_encoder(self) -> list[str]:
        return self._measuring("e2e_jpeg_clip", None)

    def _camera(self, index: int) -> dict[str, object]:
        row, settings = self.row, self.settings
        colour = {"matrix": "bt601", "range": "full" if row.jpeg else "limited"}
        if row.driver_way:
            return {"device": f"/dev/video{index}", **colour}
        camera: dict[str, object] = {
            "file": str(self.clip.pictures),
            "format": "mjpeg" if row.jpeg else "uyvy",
            "size": f"{settings.width}x{settings.height}",
            "fps": settings.fps,
            "phase": f"{index if row.staggered else 0}/{row.cameras}",
            **colour,
        }
        if row.by_copy:
            camera["io"] = "mmap"
        elif row.backend == "cuda" and not row.jpeg:
            # As a driver does. Under a managed plan, a file would be copied.
            camera["io"] = "userptr"
        if row.one_thread:
            # A camera that has CPUs of its own takes no help from other threads.
            camera["cpus"] = sorted(os.sched_getaffinity(0))
        return camera

    def _configuration(self) -> dict[str, object]:
        row, settings = self.row, self.settings
        memory = settings.memory if row.backend == "cuda" else "auto"
        return {
            "backend": row.backend,
            "memory": memory,
            "memory_limit": f"{(row.bytes_needed(settings) >> 20) * 2 + 64} MiB",
            "cameras": {f"cam{index}": self._camera(index) for index in range(row.cameras)},
        }

    def _measuring(self, program: str, needs: str | None, **more: object) -> list[str]:
        row, settings = self.row, self.settings
        path = settings.build / "bench-bin" / program
        if not path.exists():
            raise SkippedError(f"this build has no {needs}") if needs else FailedError(f"{path} is missing")
        arguments = {
            "design": row.design,
            "dir": self.folder,
            "clip": self.clip.pictures,
            "probes": self.clip.probes,
            "width": settings.width,
            "height": settings.height,
            "fps": settings.fps,
            "cameras": row.cameras,
            "staggered": row.staggered,
            "cuda": row.cuda,
            "spin": row.spin,
            "wish": row.wish,
            "ordered": row.speed > 1,
            "bgra": row.design == "npp",
            "threads": 1 if row.one_thread else len(os.sched_getaffinity(0)),
            **more,
        }
        texts = {key: json.dumps(v) if isinstance(v, bool) else str(v) for key, v in arguments.items()}
        return [str(path), *(f"{key}={text}" for key, text in texts.items())]
