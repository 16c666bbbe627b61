"""Word a benchmark's figures for a run's summary."""

from collections.abc import Iterator

from evalkit.links import joined, naming, separated
from evalkit.stats.words.benchmark import PAPER_RECOGNISERS, PAPER_SPEAKER_MODEL, Benchmark, Mean
from evalkit.text.language_table import find_language
from evalkit.wording import count_of, percent


def benchmark_paragraphs(scores: Benchmark) -> Iterator[tuple[str, str]]:
    """Yield each paragraph with its label."""
    by_character = {find_language(code).is_scored_by_character for code in scores.languages} == {True}
    unit = " per character" if by_character else ""
    wer = f"{_rate(scores.wer)} by {scores.name}'s recipe{unit}, over {count_of(scores.wer.texts, 'text')}"
    yield "WER", separated("; ", [wer, *_missing_clips(scores)])
    if scores.judge_error_share is not None or scores.unseen_faults:
        yield "Of which", separated("; ", _judge_error(scores))
    yield "SIM", _similarity(scores)
    yield "Models", "; ".join(_models(scores))


def _rate(mean: Mean) -> str:
    return f"{mean.mean:.2%} (95% interval {mean.low:.2%} to {mean.high:.2%})"


def _linked(scores: Benchmark, group: str, count: int, text: str) -> str:
    """Link a count to its clips, unless some of them were never collected."""
    ids = scores.ids[group]
    return naming(ids if len(ids) == count else (), text, f"{scores.name}: {group}")


def _missing_clips(scores: Benchmark) -> Iterator[str]:
    if scores.missing:
        rest = scores.wer_skipping_missing
        skipping = f" (the benchmark's script skips such clips: {rest.mean:.2%})" if rest else ""
        missing = _linked(scores, "missing", scores.missing, count_of(scores.missing, "missing clip"))
        yield joined(missing, f" counted as 100%{skipping}")
    if count := scores.untranscribed:
        broken = _linked(scores, "untranscribed", count, count_of(count, "broken clip"))
        yield joined(broken, " with no transcript counted as 100%")


def _judge_error(scores: Benchmark) -> Iterator[str]:
    if scores.judge_error:
        in_clips = scores.judge_error_in_correct_clips
        yield (
            f"{percent(scores.judge_error_share)} is the recogniser mishearing good speech, by the panel: "
            f"{100 * in_clips:.2f} points in clips that it passes, and "
            f"{100 * (scores.judge_error - in_clips):.2f} in the good words of clips that fail"
        )
        yield f"that leaves {_rate(scores.wer_without_judge_error)}"
    elif scores.wer.mean:
        yield "none is the recogniser mishearing good speech, by the panel"
    if count := scores.unseen_faults:
        yield joined("the WER misses ", _linked(scores, "unseen", count, count_of(count, "garbled clip")))


def _similarity(scores: Benchmark) -> str:
    if (mean := scores.similarity) is None:
        return "not measured: it needs a reference clip, a speaker model and a clip with enough speech"
    interval = "no interval" if mean.low is None else f"95% interval {mean.low:.3f} to {mean.high:.3f}"
    some = f"{mean.clips:,} of " * (mean.clips < scores.wer.clips)
    clips = _linked(scores, "with a similarity", mean.clips, some + count_of(scores.wer.clips, "clip"))
    text = joined(f"{mean.mean:.3f} ({interval}) to the reference's voice, over ", clips)
    if scores.missing:
        return joined(text, f"; {scores.similarity_counting_missing:.3f} with 0 for each missing one")
    return text


def _models(scores: Benchmark) -> Iterator[str]:
    papers = " and ".join(PAPER_RECOGNISERS[code] for code in scores.languages if code in PAPER_RECOGNISERS)
    if scores.is_paper_recogniser:
        shortened = ", but on a shortened window (--exact uses all 30 s)" * (not scores.full_window)
        yield f"WER by {scores.recogniser}, as in the paper{shortened}"
    else:
        yield f"WER by {scores.recogniser}" + f", not the paper's {papers}" * bool(papers)
    if others := [language for language in scores.languages if language not in PAPER_RECOGNISERS]:
        yield f"the benchmark has no recipe for {', '.join(others)}, so that for English is used"
    if scores.similarity:
        yield f"SIM by {scores.speaker_model}, not the paper's {PAPER_SPEAKER_MODEL}, so on another scale"
