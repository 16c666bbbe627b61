"""seed-tts-eval's figures for a run. These field names are keys of `--json`: add, and never rename."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from evalkit.links import FOR_LINKS
from evalkit.records import JudgedRun, Result, Verdict
from evalkit.stats.gates.completeness import NO_CASE
from evalkit.stats.means import mean_interval
from evalkit.stats.rates import TAIL, resampled_quantile
from evalkit.stats.words.recipe import units, word_errors
from evalkit.text.language_table import find_language

PAPER_RECOGNISERS = {"en": "openai/whisper-large-v3", "zh": "paraformer-zh"}
PAPER_SPEAKER_MODEL = "WavLM-large, fine-tuned for speaker verification"


@dataclass(frozen=True)
class Mean:
    """A mean over texts, each with the mean of its own clips. The 95% interval is for texts like them."""

    mean: float
    low: float | None
    high: float | None
    texts: int
    clips: int


@dataclass(frozen=True)
class Benchmark:
    name: str
    languages: tuple[str, ...]
    wer: Mean
    """The word error rate. Every word of a missing or untranscribed clip counts as an error."""
    missing: int
    """Clips that are errors, have no audio, or were planned and never collected."""
    untranscribed: int
    """Clips with audio so broken that the recogniser was not given it."""
    wer_skipping_missing: Mean | None
    """The word error rate without the missing clips, which the benchmark's own script reports."""
    judge_error: float
    """The part of `wer.mean` that lies in clips or words which the panel passes."""
    judge_error_in_correct_clips: float
    judge_error_share: float | None
    """`judge_error` over `wer.mean`."""
    wer_without_judge_error: Mean
    unseen_faults: int
    """Garbled clips that have no word error."""
    recogniser: str | None
    is_paper_recogniser: bool
    full_window: bool
    similarity: Mean | None
    """The mean speaker similarity of the clips that have one."""
    similarity_counting_missing: float | None
    """The mean speaker similarity when each missing clip counts as 0."""
    speaker_model: str | None
    """The model that measured the similarity. It is never the paper's, which no listener can load."""
    ids: Mapping[str, tuple[str, ...]] = field(metadata=FOR_LINKS, repr=False)
    """The run's clips that are `missing`, `untranscribed`, `unseen` by the WER, or `with a similarity`."""


@dataclass(frozen=True, slots=True)
class _Score:
    id: str | None = None
    """None for a clip that was never collected."""
    wer: float = 1.0
    excused: float = 0.0
    verdict: Verdict = Verdict.ERROR
    similarity: float | None = None
    is_missing: bool = True
    is_transcribed: bool = False


def score_benchmark(
    name: str, run: JudgedRun, texts: Mapping[str, str], speaker_model: str | None, *, full_window: bool
) -> Benchmark | None:
    """Compute the benchmark's figures, or return None for a run with no clips, not even planned ones.

    `texts` holds what each case was to say.
    """
    by_text: dict[tuple[bool, str], list[_Score]] = defaultdict(list)
    for result in run.results:
        case = result.sample.case
        by_text[case is None, case or result.sample.id].append(_score(result, texts.get(case or "")))
    for case, planned in run.plan.items():
        if case == NO_CASE:  # Each row of a manifest that is missing is a text of its own.
            by_text |= {(False, str(row)): [_Score()] for row in range(len(run.results), planned)}
        elif (lacking := planned - len(by_text.get((False, case), ()))) > 0:
            by_text[False, case] += [_Score()] * lacking

    def over_texts(
        value: Callable[[_Score], float | None], interval: _Interval = _rate_interval
    ) -> Mean | None:
        measured = [
            values
            for clips in by_text.values()
            if (values := [v for v in map(value, clips) if v is not None])
        ]
        means = [fmean(values) for values in measured]
        return Mean(fmean(means), *interval(means), len(means), sum(map(len, measured))) if means else None

    def mean(value: Callable[[_Score], float | None]) -> float:
        result = over_texts(value, lambda _: (None, None))
        return result.mean if result else 0.0

    wer, rest = over_texts(lambda score: score.wer), over_texts(lambda score: score.wer - score.excused)
    if wer is None or rest is None:
        return None
    scores = [score for clips in by_text.values() for score in clips]
    languages = tuple(sorted({find_language(result.sample.language).code for result in run.results}))
    recogniser, excused = run.panel.models.get("forced"), mean(lambda score: score.excused)
    similarity = over_texts(lambda score: score.similarity, mean_interval)
    groups = {
        "missing": [score for score in scores if score.is_missing],
        "untranscribed": [score for score in scores if not (score.is_missing or score.is_transcribed)],
        "unseen": [score for score in scores if score.verdict.counts_as("garbled") and not score.wer],
        "with a similarity": [score for score in scores if score.similarity is not None],
    }
    return Benchmark(
        name=name,
        languages=languages,
        wer=wer,
        missing=len(groups["missing"]),
        untranscribed=len(groups["untranscribed"]),
        wer_skipping_missing=over_texts(lambda score: None if score.is_missing else score.wer),
        judge_error=excused,
        judge_error_in_correct_clips=mean(lambda score: score.excused * (score.verdict is Verdict.CORRECT)),
        judge_error_share=excused / wer.mean if wer.mean else None,
        wer_without_judge_error=rest,
        unseen_faults=len(groups["unseen"]),
        recogniser=recogniser,
        is_paper_recogniser={PAPER_RECOGNISERS.get(code, "") for code in languages} == {recogniser},
        full_window=full_window,
        similarity=similarity,
        similarity_counting_missing=mean(lambda score: 0.0 if score.is_missing else score.similarity)
        if similarity
        else None,
        speaker_model=speaker_model,
        ids={name: tuple(one.id for one in group if one.id is not None) for name, group in groups.items()},
    )


def _score(result: Result, asked: str | None) -> _Score:
    sample, judgement = result.sample, result.judgement
    if judgement.verdict is Verdict.ERROR or sample.audio is None:
        return _Score(sample.id)
    written, similarity = sample.text or "", judgement.measures.get("speaker_similarity")
    transcript = next((call.heard for call in judgement.calls if call.listener == "forced"), None)
    errors, excused, length = word_errors(asked or written, transcript or "", sample.language, judgement)
    # The panel hears a clip against what a thinker wrote, and so cannot vouch for another text.
    is_as_asked = asked in (None, written) or units(asked or "", sample.language) == units(
        written, sample.language
    )
    share = 1 / max(length, 1)
    return _Score(
        sample.id,
        errors * share,
        excused * share if is_as_asked and transcript is not None else 0.0,
        judgement.verdict,
        similarity,
        is_missing=False,
        is_transcribed=transcript is not None,
    )


_Interval = Callable[[Sequence[float]], tuple[float | None, float | None]]


def _rate_interval(rates: Sequence[float]) -> tuple[float, float]:
    """Return an interval for the mean of the texts' error rates.

    Most texts have no error and a few have many, so a t interval is too narrow, or has no width at all. As in
    `clustered`, each bound allows for one more text: a flawless one, or one that is wholly wrong.
    """
    low = _resampled_mean([*rates, 0.0], TAIL)
    return low, _resampled_mean([*rates, max(1.0, *rates)], 1 - TAIL)


def _resampled_mean(values: Sequence[float], level: float) -> float:
    """Return a quantile of the mean under a Bayesian bootstrap, from a beta with the same moments."""
    top = max(values)
    if top == min(values):
        return top
    return top * resampled_quantile([(value / top, 1) for value in values], level)
