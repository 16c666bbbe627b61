"""A run's worst words and its benchmark's figures, as phrases and tables for every report."""

from collections.abc import Iterator, Sequence

from evalkit.reporting.blocks import Table
from evalkit.stats.rates import Estimate
from evalkit.stats.words.benchmark import PAPER_RECOGNISERS, PAPER_SPEAKER_MODEL, Benchmark, Mean
from evalkit.stats.words.worst import SoundTally, WordTally, Worst
from evalkit.wording import commonest, count_of, percent, span

RANKING = "Ranked by the low end of the interval. Whatever failed only once comes last."
NO_WORD = "No word failed. Extra speech between words, and broken clips, count against no word."


def words_table(worst: Worst) -> Table:
    names = _names([(word.word, word.language) for word in worst.words])
    rows = [
        [name, *_counts(word), ", ".join(word.clips)] for name, word in zip(names, worst.words, strict=True)
    ]
    return Table(_header("word", worst.words, worst.failing_words, "in clips"), rows, "Words")


def sounds_table(worst: Worst) -> Table:
    names = _names([(sound.sound, sound.language) for sound in worst.sounds])
    rows = [
        [name, *_counts(sound), f"{commonest(sound.became)} ({', '.join(sound.words)})"]
        for name, sound in zip(names, worst.sounds, strict=True)
    ]
    return Table(_header("sound", worst.sounds, worst.failing_sounds, "became (in words)"), rows, "Sounds")


def worst_phrase(tallies: Sequence[WordTally | SoundTally]) -> str:
    """`London 8/30 (14.2% to 44.4%), ...`"""
    names = _names([(one.word if isinstance(one, WordTally) else one.sound, one.language) for one in tallies])
    return ", ".join(
        f"{name} {one.failures}/{one.trials} ({span(one.low, one.high)})"
        for name, one in zip(names, tallies, strict=True)
    )


def _names(named: Sequence[tuple[str, str]]) -> list[str]:
    is_mixed = len({language for _, language in named}) > 1
    return [f"{name} [{language}]" if is_mixed else name for name, language in named]


def _header(noun: str, shown: Sequence[Estimate], failing: int, last: str) -> list[str]:
    first = f"{noun}: worst {len(shown)} of {failing:,}" if len(shown) < failing else noun
    return [first, "fails", "rate", "95% interval", last]


def _counts(tally: Estimate) -> list[str]:
    return [f"{tally.failures}/{tally.trials}", percent(tally.rate), span(tally.low, tally.high)]


def benchmark_paragraphs(found: Benchmark) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    unit = " per character" * (found.languages == ("zh",))
    wer = f"{_rate(found.wer)} by {found.name}'s recipe{unit}, over {count_of(found.wer.texts, 'text')}"
    yield "WER", "; ".join([wer, *_lost(found)])
    if found.judge_error_share is not None or found.unseen_faults:
        yield "Of which", "; ".join(_judge_error(found))
    yield "SIM", _similarity(found)
    yield "Models", "; ".join(_models(found))


def _rate(mean: Mean) -> str:
    return f"{mean.mean:.2%} (95% interval {mean.low:.2%} to {mean.high:.2%})"


def _lost(found: Benchmark) -> Iterator[str]:
    if found.missing:
        rest = found.wer_skipping_missing
        skipping = f" (the benchmark's script skips such clips: {rest.mean:.2%})" if rest else ""
        yield f"{count_of(found.missing, 'missing clip')} counted as 100%{skipping}"
    if found.untranscribed:
        yield f"{count_of(found.untranscribed, 'broken clip')} with no transcript counted as 100%"


def _judge_error(found: Benchmark) -> Iterator[str]:
    if found.judge_error:
        in_clips = found.judge_error_in_correct_clips
        yield (
            f"the panel takes {percent(found.judge_error_share)} for judge error: "
            f"{100 * in_clips:.2f} points in clips that it passes, and "
            f"{100 * (found.judge_error - in_clips):.2f} in the good words of clips that fail"
        )
        yield f"that leaves {_rate(found.wer_without_judge_error)}"
    elif found.wer.mean:
        yield "the panel takes none for judge error"
    if found.unseen_faults:
        yield f"the WER misses {count_of(found.unseen_faults, 'garbled clip')}"


def _similarity(found: Benchmark) -> str:
    if (mean := found.similarity) is None:
        return "not measured: it needs a reference clip, a speaker model and a clip with enough speech"
    interval = "no interval" if mean.low is None else f"95% interval {mean.low:.3f} to {mean.high:.3f}"
    some = f"{mean.clips:,} of " * (mean.clips < found.wer.clips)
    clips = count_of(found.wer.clips, "clip")
    text = f"{mean.mean:.3f} ({interval}) to the reference's voice, over {some}{clips}"
    return text + f"; {found.similarity_counting_missing:.3f} with 0 for each missing one" * bool(
        found.missing
    )


def _models(found: Benchmark) -> Iterator[str]:
    papers = " and ".join(PAPER_RECOGNISERS[one] for one in found.languages if one in PAPER_RECOGNISERS)
    if found.is_paper_recogniser:
        shortened = ", but on a shortened window (--exact uses all 30 s)" * (not found.full_window)
        yield f"WER by {found.recogniser}, as in the paper{shortened}"
    else:
        yield f"WER by {found.recogniser}" + f", not the paper's {papers}" * bool(papers)
    if others := [one for one in found.languages if one not in PAPER_RECOGNISERS]:
        yield f"the benchmark has no recipe for {', '.join(others)}, so that for English is used"
    if found.similarity:
        yield f"SIM by {found.speaker_model}, not the paper's {PAPER_SPEAKER_MODEL}, so on another scale"
