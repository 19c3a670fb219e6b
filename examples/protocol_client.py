"""Saves one frame without libframecast, by docs/reference/protocol.md: protocol_client.py DIR STREAM FILE"""

import json
import mmap
import socket
import struct
import sys
from pathlib import Path
from typing import Any

import zmq


def ask(control: socket.socket, **request: object) -> tuple[Any, list[int]]:
    control.sendall(json.dumps(request).encode() + b"\n")
    line = b""
    fds: list[int] = []
    while not line.endswith(b"\n"):
        data, more, _, _ = socket.recv_fds(control, 65536, 18)
        if not data:
            sys.exit("the daemon has gone")
        line, fds = line + data, fds + more
    return json.loads(line), fds


def main(folder: str, stream: str, path: str) -> None:
    control = socket.socket(socket.AF_UNIX)
    control.connect(f"{folder}/control")
    welcome, fds = ask(control, op="attach", protocol=1, stream=stream, hold=1)
    if not welcome["ok"]:
        sys.exit(welcome["message"])
    header = mmap.mmap(fds[0], 0, prot=mmap.PROT_READ)
    leases = memoryview(mmap.mmap(fds[1], 0)).cast("I")

    handles = zmq.Context().socket(zmq.SUB)
    handles.connect(f"ipc://{folder}/frames")
    handles.subscribe(welcome["topic"])
    while True:
        handle = json.loads(handles.recv_multipart()[1])
        slot = 1024 + 512 * handle["slot"]
        leases[0] = handle["slot"] + 1
        # Python has no fence. The round trip that fetches the buffer serves as one.
        reply, buffer = ask(control, op="buffer", id=struct.unpack_from("Q", header, slot + 8)[0])
        if reply["ok"]:
            with open(buffer[0], "rb") as file:
                if struct.unpack_from("Q", header, slot)[0] == handle["sequence"]:
                    pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
                    Path(path).write_bytes(pixels[: handle["size"]])
                    leases[0] = 0
                    print(json.dumps(handle))
                    return


if __name__ == "__main__":
    main(*sys.argv[1:])
