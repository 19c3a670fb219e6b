"""The kernel's uvcvideo driver, with cameras that tests/vivid/uvc-camera plugs in. The guest has no udev."""

import sys

import cv2
import numpy as np
import pytest

from support.guide import GUIDES, blocks_for, follow, needs_of
from support.machine import BUILD, ROOT, wait_for
from support.pictures import distance, noise, to_rgba
from support.programs import FRAMECAST, FRAMECASTD, Daemon

WIDTH, HEIGHT = 160, 120
SIZE = f"{WIDTH}x{HEIGHT}"


@pytest.fixture
def plug(machine):
    """plug(ARGUMENTS) gives the camera's process, whose end unplugs it, and its capture nodes."""
    machine.run("sh", "-c", "rmmod vivid && modprobe vivid node_types=0,0,0,0")

    def plug_in(arguments):
        camera = machine.start(sys.executable, "-S", ROOT / "tests/vivid/uvc-camera", *arguments.split())
        wait_for(
            lambda: camera.assert_running() or camera.stdout.endswith("\n"), "uvcvideo to take the camera"
        )
        return camera, camera.stdout.split()

    return plug_in


def save_flat(machine, name, luma):
    """A mode whose every frame has one luma."""
    (machine.folder / name).write_bytes(bytes([luma, 128]) * WIDTH * HEIGHT)
    return f"yuyv:{SIZE}@5:{name}"


def lumas(daemon, names):
    """What each camera shows now."""
    for name in names:
        daemon.wait_state(name)
    return {name: daemon.subscribe(name, format="raw").take(1)[0].data[0] for name in names}


def test_yuyv_is_exact_and_an_untidy_mjpeg_is_what_opencv_decodes(machine, plug):
    uyvy = noise(1, WIDTH, HEIGHT)[0]
    uyvy.reshape(-1, 2)[:, ::-1].tofile(machine.folder / "a.yuyv")
    across, down = np.meshgrid(np.linspace(30, 220, WIDTH), np.linspace(40, 200, HEIGHT))
    picture = np.dstack([across, down, 250 - across]).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_RST_INTERVAL, 10])[1].tobytes()
    untidy = jpeg.replace(b"\xff\xd1", b"stray\xff\xd1").removesuffix(b"\xff\xd9")
    (machine.folder / "a.jpg").write_bytes(untidy)
    (machine.folder / "cut.jpg").write_bytes(jpeg[: len(jpeg) * 3 // 4])
    _, (plain, compressed) = plug(f"yuyv:{SIZE}@5:a.yuyv --stream mjpeg:{SIZE}@10:a.jpg,cut.jpg")
    daemon = Daemon(
        machine,
        f"""
        cameras:
          plain: {{device: {plain}, io: userptr, picture_check: false}}
          compressed: {{device: {compressed}, picture_check: false}}
        """,
    )
    (frame,) = daemon.subscribe("plain").take(1)
    assert distance(frame.data, to_rgba(uyvy, "bt601", "limited")) <= 1
    assert daemon.camera("plain")["capture_way"] == "ordinary"

    expected = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    for frame in daemon.subscribe("compressed", format="bgr", mode="ordered").take(4):
        # OpenCV interpolates chroma.
        assert distance(frame.data, expected) <= 4
    assert daemon.camera("compressed")["dropped"]["corrupt"] >= 3
    assert machine.run(FRAMECAST, "status", "--check").stdout == "ok: 2 cameras streaming\n"


def test_two_cameras_of_one_model_keep_their_names_when_their_numbers_swap(machine, plug):
    arguments = {
        "left": f"--port 0 {save_flat(machine, 'l', 60)}",
        "right": f"--port 1 {save_flat(machine, 'r', 180)}",
    }
    plugged = {name: plug(words) for name, words in arguments.items()}
    nodes = {name: node for name, (_, (node,)) in plugged.items()}
    daemon = Daemon(
        machine, f"cameras: {{left: {{device: {nodes['left']}}}, right: {{device: {nodes['right']}}}}}"
    )
    assert lumas(daemon, nodes) == {"left": 60, "right": 180}

    for name, (camera, _) in plugged.items():
        camera.stop()
        assert daemon.wait_state(name, "offline")["reason_code"] == "absent"
    assert plug(arguments["right"])[1] == [nodes["left"]]
    plug(arguments["left"])
    assert lumas(daemon, nodes) == {"left": 60, "right": 180}


def test_the_streams_of_one_camera_keep_their_names_through_a_replug(machine, plug):
    arguments = f"{save_flat(machine, 'colour', 60)} --stream {save_flat(machine, 'infrared', 180)}"
    camera, (first, second) = plug(arguments)
    found = machine.run(FRAMECASTD, "devices", "--yaml").stdout
    assert [line.strip() for line in found.splitlines() if "node_index" in line] == [
        "node_index: 0",
        "node_index: 2",
    ]
    by_node = f"cameras: {{cam0: {{device: {first}}}, cam1: {{device: {second}}}}}"
    # Such links are all that udev adds.
    links = "mkdir -p /dev/v4l/by-path; cd /dev/v4l/by-path; ln -sf $0 usb-index0; ln -sf $1 usb-index2"
    by_link = (
        "cameras: {cam0: {device: /dev/v4l/by-path/usb-index0}, cam1: {device: /dev/v4l/by-path/usb-index2}}"
    )
    machine.run("sh", "-ec", links, first, second)
    expected = {"cam0": 60, "cam1": 180}

    try:
        for turn, yaml in enumerate([by_node, found, by_link]):
            daemon = Daemon(machine, yaml)
            assert lumas(daemon, expected) == expected
            camera.stop()
            machine.run("sh", "-c", "rm /dev/v4l/by-path/*")
            for name in expected:
                daemon.wait_state(name, "offline")
            # Two other nodes come or go, so that one stream gets the number that the other had.
            others = "1,1,0,0" if turn % 2 == 0 else "0,0,0,0"
            machine.run("sh", "-c", f"rmmod vivid && modprobe vivid node_types={others}")
            before = {first, second}
            camera, (first, second) = plug(arguments)
            assert len(before & {first, second}) == 1
            machine.run("sh", "-ec", links, first, second)
            assert lumas(daemon, expected) == expected
            daemon.stop()
    finally:
        machine.run("rm", "-r", "/dev/v4l")


@pytest.mark.parametrize(
    "page", [page for page in GUIDES if {"webcam"} in needs_of(page)], ids=lambda page: page.stem
)
def test_a_guide_gives_what_it_shows(machine, plug, page):
    gray = np.full((360, 640, 3), 128, np.uint8)
    cv2.imwrite(str(machine.folder / "gray.jpg"), gray)
    (machine.folder / "gray.yuyv").write_bytes(bytes([128]) * 640 * 360 * 2)
    plug("yuyv:640x360@5:gray.yuyv mjpeg:640x360@10:gray.jpg")
    follow(machine, blocks_for(page, ["webcam"]), programs=[BUILD / "bin"])
