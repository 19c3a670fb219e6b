"""A publisher written from docs/reference/protocol.md, which can also break its rules."""

import json
import mmap
import os
import socket
import struct
from typing import Any

from support.control import Control
from support.machine import PATIENCE, Machine

NOTE = struct.Struct("<4sIQqq")


class BarePublisher:
    def __init__(self, machine: Machine, camera: str) -> None:
        with Control(machine) as control:
            reply, fds = control.ask_for_fds(op="publish", camera=camera)
            assert reply["ok"], reply
            self.link = socket.socket(fileno=os.dup(fds[0]))
        self.link.settimeout(PATIENCE)
        self._memory_file: Any = None

    def __enter__(self) -> "BarePublisher":
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()
        if self._memory_file:
            self._memory_file.close()

    def offer(self, **keys: object) -> Any:
        self.link.send(json.dumps({"offer": {key: str(value) for key, value in keys.items()}}).encode())
        message = b"NOTE"
        while message.startswith(b"NOTE"):
            message, fds, _, _ = socket.recv_fds(self.link, 65536, 1)
        self.answer = json.loads(message)
        if fds:
            if self._memory_file:
                self._memory_file.close()
            self._memory_file = os.fdopen(fds[0], "r+b")
            self.memory = mmap.mmap(fds[0], 0)
        return self.answer

    def fileno(self) -> int:
        """That of the buffers."""
        return int(self._memory_file.fileno())

    def write(self, data: bytes, buffer: int = 0) -> None:
        start = buffer * self.answer["buffer_bytes"]
        self.memory[start : start + len(data)] = data

    def note(self, size: int, buffer: int = 0, timestamp_ns: int = 0) -> None:
        self.link.send(NOTE.pack(b"NOTE", buffer, size, timestamp_ns, 0))

    def send(self, data: bytes, timestamp_ns: int = 0) -> None:
        """Returns once the daemon has given the buffer back."""
        self.write(data)
        self.note(len(data), timestamp_ns=timestamp_ns)
        assert self.link.recv(64).startswith(b"NOTE")
