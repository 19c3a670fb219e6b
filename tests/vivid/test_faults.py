"""Faults of the stream and of the device, injected into the real driver."""

from itertools import pairwise

from support.machine import wait_for
from support.pictures import VIVID_ERROR, bar_error
from support.scene import STREAMING, TINY, UNCROPPED, Recording, harmed

# Only the test of stalls has a time limit for frames, which a loaded machine could pass.
PATIENT = f"{TINY}, stall_timeout: never"


def missing_from(rows):
    """Frames that the driver numbered but the daemon did not publish."""
    steps = ((b["driver_sequence"] - a["driver_sequence"]) % 2**32 - b["skipped"] for a, b in pairwise(rows))
    return sum(max(0, step - 1) for step in steps)


def test_lost_and_flagged_buffers_and_wraps_do_not_interrupt_a_stream(machine, scene):
    machine.plug_in(0, "576i", **UNCROPPED, wrap_timestamp=1)
    machine.plug_in(1, "576i", **UNCROPPED)
    scene.start(f"""
        clock: {{device: /dev/video0, {PATIENT}}}
        lossy: {{device: /dev/video1, {PATIENT}}}
    """)
    clock, lossy = Recording(machine, "clock"), Recording(machine, "lossy")
    scene.begins("clock")
    scene.begins("lossy")
    lossy.wait_for_more()

    for count in (1, 2):
        machine.set_controls(1, inject_v4l2_buf_flag_error=1)
        wait_for(lambda n=count: harmed(scene.daemon.camera("lossy")) == {"damaged": n}, "a flagged buffer")

    before = scene.daemon.camera("lossy")["dropped"]["driver"]
    machine.set_controls(1, percentage_of_dropped_buffers=50)
    lossy.wait_for_more(60)
    machine.set_controls(1, percentage_of_dropped_buffers=0)
    missing = missing_from(lossy.finish())
    dropped = scene.daemon.camera("lossy")["dropped"]
    assert dropped["driver"] - before >= 10
    assert 10 <= missing <= sum(dropped.values())

    # The stamps start 16 s before their wrap, centuries from the present.
    wait_for(lambda: scene.daemon.camera("clock")["seconds_in_state"] > 17, "the stamps to wrap")
    clock.wait_for_more()
    frame = scene.daemon.subscribe("clock").next()
    assert frame.timestamp_ns == frame.dequeued_ns
    clock.finish()

    cameras = scene.finish(clock=0, lossy=0)
    assert (harmed(cameras["clock"]), harmed(cameras["lossy"])) == ({}, {"damaged": 2})


def test_a_wrap_of_the_sequence_is_no_loss(machine, scene):
    machine.plug_in(0, "576i", **UNCROPPED, wrap_sequence_number=1)
    # The wrap comes 128 frames after the start, so the camera waits for its subscriber.
    with machine.unplugged(0):
        scene.start(f"cam: {{device: /dev/video0, {PATIENT}}}")
        recording = Recording(machine, "cam")
        wait_for(lambda: scene.daemon.output("cam")["subscribers"], "the subscriber")
    scene.begins("cam")
    recording.wait_for_more(140)
    rows = recording.finish()
    assert rows[0]["driver_sequence"] > 2**31 > rows[-1]["driver_sequence"]

    camera = scene.finish(cam=0)["cam"]
    latest = scene.daemon.subscribe("cam").next().driver_sequence
    assert camera["dropped"]["driver"] <= 128 + latest
    assert not harmed(camera)


def test_a_stall_ends_when_frames_return_and_does_not_hold_up_sigterm(machine, scene):
    machine.plug_in(0, "576i", **UNCROPPED)
    scene.start(f"cam: {{device: /dev/video0, {TINY}, stall_timeout: 3}}")
    recording = Recording(machine, "cam")
    scene.begins("cam")
    recording.wait_for_more()

    machine.set_controls(0, percentage_of_dropped_buffers=100)
    assert "no frame for 3 s" in scene.goes("cam", "offline stalled")[0]
    wait_for(lambda: "for 5 s" in scene.messages("cam")[-1]["reason"], "the restart to fail too")
    camera = scene.daemon.camera("cam")
    assert (camera["state"], camera["reason_code"], camera["fps"]) == ("offline", "stalled", 0)
    assert camera["seconds_since_frame"] >= 8

    machine.set_controls(0, percentage_of_dropped_buffers=0)
    scene.goes("cam", STREAMING)
    recording.wait_for_more()
    recording.finish()
    assert not harmed(scene.finish(cam=1)["cam"])

    machine.set_controls(0, percentage_of_dropped_buffers=100)
    scene.goes("cam", "offline stalled")
    scene.daemon.stop()
    assert "exiting without" not in scene.daemon.log


def test_failed_calls_and_a_fatal_error_heal(machine, scene):
    cameras = {"single": 0, "multi": 1}
    for device in cameras.values():
        machine.plug_in(device, "576i", **UNCROPPED)
    scene.start(f"""
        single: {{device: /dev/video0, {PATIENT}, io: mmap}}
        multi: {{device: /dev/video1, {PATIENT}, io: userptr}}
    """)
    recordings = {name: Recording(machine, name) for name in cameras}
    fatal, failed = "offline stream_error", "offline driver_error"

    for name, device in cameras.items():
        scene.begins(name)
        recordings[name].wait_for_more()

        machine.set_controls(device, inject_fatal_streaming_error=1)
        scene.goes(name, fatal, STREAMING)

        machine.set_controls(device, inject_vidioc_qbuf_error=1)
        assert "VIDIOC_QBUF" in scene.goes(name, failed, STREAMING)[0]

        # These two wait for the next start, which a second fault brings about.
        machine.set_controls(device, inject_vidioc_streamon_error=1)
        machine.set_controls(device, inject_fatal_streaming_error=1)
        assert "VIDIOC_STREAMON" in scene.goes(name, fatal, failed, STREAMING)[1]

        machine.set_controls(device, inject_vidioc_reqbufs_error=1)
        machine.set_controls(device, inject_vidioc_qbuf_error=1)
        scene.goes(name, failed, STREAMING)
        assert any("VIDIOC_REQBUFS" in state["reason"] for state in scene.messages(name))

        recordings[name].wait_for_more()
        recordings[name].finish()

    status = scene.finish(single=4, multi=4)
    assert [(status[name]["io"], harmed(status[name])) for name in cameras] == [("mmap", {}), ("userptr", {})]


def test_a_camera_is_absent_at_the_start_and_then_unplugged_again(machine, scene):
    machine.plug_in(0, "576i", **UNCROPPED)
    with machine.unplugged(0):
        scene.start(f"cam: {{device: /dev/video0, {PATIENT}}}")
        scene.begins("cam", "offline absent")
        recording = Recording(machine, "cam")
        probe = scene.daemon.subscribe("cam")
        assert probe.try_next(1) is None
        assert probe.state()["reason_code"] == "absent"
        assert len(scene.logged("cam")) == 1
    scene.goes("cam", STREAMING)
    held = probe.next()
    pixels = probe.pixels(held)

    # vivid comes back only when every descriptor is closed and every buffer unmapped, so a leak would show.
    for _ in range(2):
        with machine.unplugged(0):
            scene.goes("cam", "offline absent")
        scene.goes("cam", STREAMING)
        recording.wait_for_more()

    assert probe.pixels(held) == pixels
    recording.finish()
    assert not harmed(scene.finish(cam=2)["cam"])


def test_renumbered_cameras_are_found_and_never_mistaken(machine, scene):
    cameras = {"by_bus": 0, "by_link": 1, "bare": 2}
    link = f"/run/{machine.folder.name}-link"
    mode = "format: uyvy, size: 320x180, fps: 5, stall_timeout: never"
    machine.run("ln", "-s", "/dev/video1", link)
    scene.start(
        f"""
        by_bus: {{bus_info: "platform:vivid-000", {mode}}}
        by_link: {{device: {link}, {mode}}}
        bare: {{device: /dev/video2, {mode}}}
        """,
        bystander="pattern: bars, fps: 10",  # unbinding takes every vivid device away
    )
    probes = {name: scene.daemon.subscribe(name) for name in cameras}
    for name in cameras:
        scene.begins(name)

    # With video0 still taken, each camera gets the number of the next. The link is handled as udev would.
    with machine.holding(0):
        machine.run("sh", "-ec", f"echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind; rm {link}")
        for name in cameras:
            scene.goes(name, "offline absent")
        machine.run("sh", "-c", "echo vivid.0 >/sys/bus/platform/drivers/vivid/bind")
    nodes = machine.nodes()
    assert nodes == {0: 1, 1: 2, 2: 3, 3: 4}
    machine.run("ln", "-s", "/dev/video2", link)

    for name, device in cameras.items():
        scene.begins(name)
        opened = [line for line in scene.logged(name) if line.startswith(STREAMING)]
        assert [line.split(" from ")[1].split()[0] for line in opened] == [
            f"/dev/video{device}",
            f"/dev/video{nodes[device]}",
        ]
        machine.set_controls(nodes[device], osd_text_mode=2, test_pattern=1)
        wait_for(lambda probe=probes[name]: bar_error(probe.glance()) <= VIVID_ERROR, f"the bars of {name}")

    # Now /dev/video2 is a working camera, but the wrong one, and the right one is nowhere.
    with machine.unplugged(nodes[2]):
        scene.goes("bare", "offline absent", "offline other_camera")
    scene.goes("bare", STREAMING)

    status = scene.finish(by_bus=1, by_link=1, bare=2)
    assert [status[name]["device"] for name in cameras] == ["/dev/video1", "/dev/video2", "/dev/video3"]
