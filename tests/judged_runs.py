"""Judged runs built by hand, for tests of the statistics and the reports."""

from dataclasses import replace

from evalkit.records import (
    Edits,
    Flaw,
    FlawKind,
    JudgedRun,
    Judgement,
    ListenerCall,
    PanelInfo,
    Result,
    Sample,
    Verdict,
)

PANEL = PanelInfo(
    name="small",
    key="k1",
    models={"forced": "openai/whisper-small", "ci": "openai/whisper-small", "phonemes": "head"},
    device="cpu",
    ci_exact=False,
    calibration="built-in",
    calibrated=True,
)
VERDICTS = {verdict.value[0]: verdict for verdict in Verdict}


def result(number, verdict="correct", *, case="london", sample=None, **judged):
    """One sample with its own seed and audio. `sample` and `judged` override fields."""
    verdict = Verdict(verdict)
    name = f"{case or 'clip'}-{number:03}"
    made = Sample(name, "London", f"audio/{name}.wav", f"sha-{name}", case, number, number, seed=number)
    if verdict is Verdict.ERROR:
        made = replace(made, audio=None, audio_sha256=None, error="HTTP 500: engine died")
    judgement = Judgement(verdict, **{"reason": f"judged {verdict}", "text": "London", **judged})
    return Result(replace(made, **(sample or {})), judgement)


def results(letters, case="london", **sample):
    """A sample a letter: c, d, w, b or e, for the verdict."""
    return [result(n, VERDICTS[letter], case=case, sample=sample) for n, letter in enumerate(letters)]


def run_of(*groups, path="reports/run", **panel):
    return JudgedRun(path, replace(PANEL, **panel), tuple(r for group in groups for r in group))


def heard(number, verdict, ci, forced, phonemes, reason, *, language="en", case="london"):
    good, near = verdict == "correct", verdict in ("correct", "degraded")
    cause = "language" if language != "en" else "misheard"
    calls = (
        ListenerCall("ci", ci, ci == "London", cause if near and ci != "London" else None),
        ListenerCall("forced", forced, near, "language prior" if verdict == "degraded" else None),
        ListenerCall("phonemes", phonemes, good, None),
    )
    return result(
        number,
        verdict,
        case=case,
        reason=reason,
        calls=calls,
        p_garbled=0.02 if good else 0.9,
        review=number in (3, 14),
        ci_judge_pass=ci == "London",
        word_edits=Edits(0 if near else 2, 1),
        character_edits=Edits(0 if near else 3, 6),
        phone_edits=Edits(0 if good else 2, 6),
        detected_language=language,
    )


def london(case="london"):
    """Thirty clips: 4 wrong, 4 more degraded, and 9 that the CI judge fails."""
    odd = {
        3: ("degraded", "Wondon", "London", "w a ŋ d ʌ n", "l became w in London", "en"),
        4: ("correct", "Longan", "London", "l ʌ ŋ d ʌ n", "as written", "en"),
        5: ("wrong", "Long din", "Long Din", "l ɔ ŋ d eː n", 'heard "Long Din"', "en"),
        8: ("wrong", "One day", "One day", "w a5 n t iɛ5", 'heard "One day"', "en"),
        11: ("degraded", "ランダン", "London", "m a5 n d a5 n", "l became m in London", "ja"),
        14: ("degraded", "런덴", "London", "l ʌ d e", "n dropped in London", "ko"),
        15: ("degraded", "One then", "London?", "w a5 n t əɜ n", "l became w in London", "en"),
        21: ("wrong", "Long time", "long time", "l ʌ ŋ d a", 'heard "long time"', "en"),
        24: ("wrong", "Lender", "lender", "l æ n d ɚ", 'heard "lender"', "en"),
    }
    clean = ("correct", "London", "London", "l ʌ n d ə n", "as written", "en")
    rows = [odd.get(number, clean) for number in range(30)]
    return [heard(number, *row[:-1], language=row[-1], case=case) for number, row in enumerate(rows)]


PAUSE = Flaw(FlawKind.PAUSE, 0.2, 0.5, "3.0 s of <silence>")
NO_VOICE = "The voice listener cannot load. Give --voice-model none"
FLAW_FINDINGS = {
    "c": {},
    "p": {"flaws": (PAUSE,)},
    "s": {"unchecked": {FlawKind.VOICE_CHANGE: "too little speech"}},
    "v": {"unchecked": {FlawKind.VOICE_CHANGE: NO_VOICE}, "lacking": NO_VOICE},
    "o": {"unchecked": dict.fromkeys(FlawKind, "judge the run again"), "lacking": "judge the run again"},
}


def checked(letters, case="london"):
    """Correct clips: c is clean, p has a pause, s is short, v lacks the voice listener, o is old."""
    return [result(n, case=case, **FLAW_FINDINGS[letter]) for n, letter in enumerate(letters)]
