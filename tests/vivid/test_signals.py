"""HDMI and analogue signals that go or change, on the real driver."""

from support.machine import wait_for
from support.pictures import VIVID_ERROR, bar_error
from support.programs import MATRIX, RANGE
from support.scene import STREAMING, TINY, UNCROPPED, Recording, harmed

# Entries of vivid's menus.
PRESENT, NO_SIGNAL, NO_LOCK, OUT_OF_RANGE, SELECTED = range(5)
TIMINGS_576P50 = 4
NTSC = 0
BT709, FULL_RANGE = 2, 1


def test_lost_signals_are_told_apart_and_their_noise_is_not_published(machine, scene):
    machine.plug_in(0, "480p", **UNCROPPED)
    machine.plug_in(1, "576i", **UNCROPPED)
    machine.set_controls(1, standard_signal_mode=NO_SIGNAL)  # of the input, so only once that is chosen
    scene.start(f"""
        hdmi: {{device: /dev/video0, {TINY}, stall_timeout: never}}
        analogue: {{device: /dev/video1, {TINY}, stall_timeout: never}}
    """)
    recordings = {name: Recording(machine, name) for name in ("hdmi", "analogue")}
    scene.begins("hdmi")
    scene.begins("analogue", "no_signal no_link")
    assert scene.daemon.camera("analogue")["frames"] == 0
    machine.set_controls(1, standard_signal_mode=PRESENT)
    scene.goes("analogue", STREAMING)

    for name, device, control, mode, code in [
        ("hdmi", 0, "dv_timings_signal_mode", NO_SIGNAL, "no_link"),
        ("hdmi", 0, "dv_timings_signal_mode", NO_LOCK, "no_lock"),
        ("hdmi", 0, "dv_timings_signal_mode", OUT_OF_RANGE, "out_of_range"),
        ("analogue", 1, "standard_signal_mode", NO_SIGNAL, "no_link"),
        ("analogue", 1, "standard_signal_mode", NO_LOCK, "no_lock"),
    ]:
        recordings[name].wait_for_more()
        machine.set_controls(device, **{control: mode})
        scene.goes(name, f"no_signal {code}")
        machine.set_controls(device, **{control: PRESENT})
        scene.goes(name, STREAMING)

    for recording in recordings.values():
        recording.wait_for_more()
        recording.finish()
    cameras = scene.finish(hdmi=3, analogue=2)
    for name in recordings:
        # A loss costs a frame only if one was dequeued along with the event.
        counts = harmed(cameras[name])
        assert counts.pop("signal", 0) <= cameras[name]["reconnects"]
        assert not counts


def first_frame_with(probe, **wanted):
    """Every frame on the way must be right too, by whichever mode it has."""

    def look():
        frame = probe.glance()
        assert bar_error(frame) <= VIVID_ERROR, frame
        return vars(frame).items() >= wanted.items()

    wait_for(look, f"a frame with {wanted}")


def test_a_new_size_colour_tag_or_standard_spares_a_held_frame(machine, scene):
    machine.plug_in(0, "480p")
    machine.plug_in(1, "576i")
    scene.start("""
        hdmi: {device: /dev/video0, format: uyvy, stall_timeout: never}
        analogue: {device: /dev/video1, format: uyvy, stall_timeout: never}
    """)

    def change(name, device, controls, **wanted):
        held = probe.next()
        assert all(getattr(held, key) != value for key, value in wanted.items())
        pixels = probe.pixels(held)
        machine.set_controls(device, **controls)
        scene.goes(name, "starting source_changed", STREAMING)
        first_frame_with(probe, **wanted)
        scene.daemon.wait_converted(name, 10)  # two laps of the ring
        assert probe.pixels(held) == pixels
        probe.release(held)

    scene.begins("hdmi")
    probe = scene.daemon.subscribe("hdmi")
    timings = {"dv_timings_signal_mode": SELECTED, "dv_timings": TIMINGS_576P50}
    change("hdmi", 0, timings, width=720, height=576)
    change("hdmi", 0, {"y_cbcr_encoding": BT709}, matrix=MATRIX["bt709"])
    change("hdmi", 0, {"quantization": FULL_RANGE}, range=RANGE["full"])
    probe.close()

    scene.begins("analogue")
    probe.subscribe("analogue")
    standard = {"standard_signal_mode": SELECTED, "standard": NTSC}
    change("analogue", 1, standard, height=480, fps_numerator=30000, fps_denominator=1001)

    cameras = scene.finish(hdmi=3, analogue=1)
    assert harmed(cameras["hdmi"]).keys() | harmed(cameras["analogue"]).keys() <= {"signal"}
