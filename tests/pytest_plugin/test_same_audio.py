"""The assertions about waveforms, in inner sessions. None needs a listener."""

CLIPS = """
from spliced_waveforms import RATE, loud_place, noisy, slipped, speech as recording
A = recording()
B = slipped(A, loud_place(A), 555)
"""
SUITE = "cases:\n  - read: Close the door behind you.\n"


def test_a_pass_leaves_no_folder(pytester):
    pytester.makepyfile(
        CLIPS
        + """
def test_it(speech):
    assert speech.assert_same_audio((A, RATE), (noisy(A), RATE)).kind == "close"
    speech.assert_same_audio(A, B, rate=RATE, max_slips=1, max_length_delta=555)
"""
    )
    ran = pytester.runpytest()
    ran.assert_outcomes(passed=1)
    ran.stdout.fnmatch_lines(["passed  2 waveform checks"])
    assert not (pytester.path / "reports").exists()


def test_a_failure_names_the_slip_and_saves_a_plot_and_bad_input_is_an_error(pytester):
    pytester.makepyfile(
        CLIPS
        + """
def test_slip(speech):
    speech.assert_same_audio(A, B, rate=RATE)

def test_no_rate(speech):
    speech.assert_same_audio(A, B)
"""
    )
    ran = pytester.runpytest("--speech-out=out")
    ran.assert_outcomes(failed=1, errors=1)
    (plot,) = pytester.path.glob("out/waveforms/*/*.png")
    assert plot.read_bytes().startswith(b"\x89PNG")
    ran.stdout.fnmatch_lines(["*same content as A, shifted at 1 place*", "*+555 samples*", f"*Plot * {plot}"])
    ran.stdout.fnmatch_lines(["*An array of samples needs its rate*"])


def test_parity_and_determinism(pytester, sandbox, start_sandbox):
    faulty, unseeded = start_sandbox(defects=["seam-surplus"]), start_sandbox(defects=["unseeded"])
    pytester.makefile(".yaml", door=SUITE)
    pytester.makepyfile(
        f"""
        ASK = dict(suite="door.yaml", repeats=1)

        def test_healthy(speech):
            assert speech.assert_parity(check="stream", **ASK).outcome == "clean"
            assert speech.assert_deterministic(**ASK).repeatable

        def test_surplus(speech):
            speech.assert_parity({faulty.url!r}, **ASK)

        def test_takes(speech):
            speech.assert_parity({unseeded.url!r}, **ASK)

        def test_unseeded(speech):
            speech.assert_deterministic({unseeded.url!r}, **ASK)
        """
    )
    ran = pytester.runpytest(f"--speech-endpoint={sandbox.url}", "--speech-out=out")
    ran.assert_outcomes(passed=1, failed=2, errors=1)
    ran.stdout.fnmatch_lines(
        [
            "failed *test_surplus: *fault: seam surplus*",
            "error *test_takes: It is undecided*",
            "failed *test_unseeded:*",
        ]
    )
    assert len(list(pytester.path.glob("out/waveforms/*test_surplus*/*.png"))) == 1
