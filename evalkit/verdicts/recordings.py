"""Join the verdicts of a long recording's pieces, each of which was judged as a clip."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from rapidfuzz.fuzz import partial_ratio_alignment

from evalkit.readings import PhonemeReading, Reading, WhisperReading
from evalkit.records import Edits, Fault, Judgement, SentenceVerdict, Verdict, WordVerdict
from evalkit.text.sentences import word_spans
from evalkit.verdicts.explain import crop, whole_clip_fault
from evalkit.verdicts.fault_summary import failed, summary, worst
from evalkit.verdicts.network import FaultKind
from evalkit.wording import count_of

REPEAT_SIMILARITY = 80.0
"""Added speech is a repeat if its transcript is this like a passage of the script, on a scale of 100."""
_TIME = re.compile(r" at \d+\.\d s")


def pieces_to_judge(recording: Reading) -> list[Reading]:
    """Give each piece its part of the second opinion, and join added speech that was heard in several."""
    opinion, pieces, first = recording.second_opinion, [], 0
    for has_words, run in groupby(recording.pieces, lambda piece: bool(piece.words)):
        if not has_words:
            added = tuple(run)
            pieces.append(joined_reading(replace(added[0], end_s=added[-1].end_s, pieces=added)))
            continue
        for piece in run:
            after = first + len(piece.words)
            own = opinion and replace(
                opinion, words=opinion.words[first:after], gaps=opinion.gaps[first : after + 1]
            )
            pieces.append(replace(piece, second_opinion=own))
            first = after
    return pieces


def unmatched_judgement(piece: Reading, recording: Reading) -> Judgement:
    """Judge a piece that has only a text or only audio. The verdict model has nothing to weigh there."""
    when = f" at {piece.start_s:.1f} s"
    if piece.skipped:
        reason = f'"{crop(piece.text)}" is skipped{when}: {count_of(len(piece.words), "word")}'
        fault = whole_clip_fault(piece, FaultKind.LOST.value, Verdict.WRONG, reason, "")
        fault = replace(fault, word_count=len(piece.words), named=piece.words[0])
        return failed(piece.text, [fault], 1.0, [WordVerdict(word, 1.0) for word in piece.words])
    written = piece.forced.transcript.strip() if piece.forced else ""
    heard = written or " ".join(piece.phonemes.tokens if piece.phonemes else ())
    repeated = _repeated_passage(written, recording)
    kind = FaultKind.REPEAT if repeated else FaultKind.EXTRA
    reason = f'"{crop(repeated)}" is repeated{when}' if repeated else f'extra speech{when}: "{crop(heard)}"'
    fault = whole_clip_fault(piece, kind.value, Verdict.WRONG, reason, heard)
    return failed("", [replace(fault, text=repeated)], 1.0)


def _repeated_passage(transcript: str, recording: Reading) -> str:
    """Return the words of the script that a transcript says again, if there are any."""
    script = recording.text
    if not 0 < len(transcript) <= 2 * len(script):
        return ""
    match = partial_ratio_alignment(transcript.lower(), script.lower(), score_cutoff=REPEAT_SIMILARITY)
    spans = word_spans(script, recording.words) if match else []
    inside = [span for span in spans if match and match.dest_start <= sum(span) / 2 <= match.dest_end]
    return script[inside[0][0] : inside[-1][1]] if inside else ""


def joined_judgement(recording: Reading, judged: Sequence[Judgement], overall: Sequence[Fault]) -> Judgement:
    """Give a recording the worst verdict and the highest `p_garbled` of its pieces, and all their faults.

    `judged` has a judgement for each piece, and `overall` the faults of the recording as a whole.
    """
    firsts = accumulate((len(piece.words) for piece in recording.pieces), initial=0)
    faults: list[Fault] = list(overall)
    words: list[WordVerdict] = []
    sentences = []
    for piece, one, first in zip(recording.pieces, judged, firsts, strict=False):
        faults += [_in_recording(fault, piece, first) for fault in one.faults]
        words += one.words or [WordVerdict(word, None) for word in piece.words]
        span = piece.start_s, piece.end_s
        sentences.append(SentenceVerdict(one.verdict, one.p_garbled, *span, first, len(piece.words)))
    verdict = worst([*(fault.verdict for fault in overall), *(one.verdict for one in judged)])
    doubtful = [one for one in judged if one.review]
    if faults:
        reason, named = summary(sorted(faults, key=lambda fault: -fault.probability))
        reason = f"{count_of(len(faults), 'fault')}: {reason}" if len(faults) > 1 else reason
        review = not overall and all(one.review for one in judged if one.faults)
    else:
        reason, named, review = _why_correct(sentences, judged), (), bool(doubtful)
    return Judgement(
        verdict,
        reason,
        recording.text,
        1.0 if overall else max(one.p_garbled or 0.0 for one in judged),
        review,
        words=tuple(words),
        named_words=named,
        faults=tuple(faults),
        sentences=tuple(sentences),
    )


def _in_recording(fault: Fault, piece: Reading, first_word: int) -> Fault:
    """Count a piece's fault among the recording's words, and make sure that its reason gives a time."""
    reason = fault.reason if _TIME.search(fault.reason) else f"{fault.reason} (from {fault.start_s:.1f} s)"
    covers_the_piece = fault.text == piece.text and not fault.word_count
    count = len(piece.words) if covers_the_piece else fault.word_count
    return replace(fault, reason=reason, first_word=first_word + fault.first_word, word_count=count)


def _why_correct(sentences: Sequence[SentenceVerdict], judged: Sequence[Judgement]) -> str:
    reason = f"the text fits the audio in all {count_of(len(sentences), 'sentence')}"
    doubtful = [sentence for sentence, one in zip(sentences, judged, strict=True) if one.review]
    if not doubtful:
        return reason
    return f"{reason}; {len(doubtful)} worth a listen, the first at {doubtful[0].start_s:.1f} s"


def joined_reading(recording: Reading) -> Reading:
    """Join what each listener heard in the pieces, for its call and the error rates. It cannot be weighed."""
    pieces = recording.pieces
    exact = recording.ci_transcript
    return replace(
        recording,
        forced=_joined_whisper([piece.forced for piece in pieces if piece.forced]),
        ci=_joined_whisper([piece.ci for piece in pieces if piece.ci]),
        ci_transcript="".join(piece.ci_transcript or "" for piece in pieces) if exact is None else exact,
        phonemes=joined_phonemes([piece.phonemes for piece in pieces if piece.phonemes]),
        reread=next((piece.reread for piece in pieces if piece.reread), None),
    )


def joined_phonemes(readings: Sequence[PhonemeReading]) -> PhonemeReading | None:
    """Join the phones and words of several readings. The result abstains only if all of them do."""
    if not readings:
        return None
    return replace(
        readings[0],
        tokens=tuple(token for reading in readings for token in reading.tokens),
        words=tuple(word for reading in readings for word in reading.words),
        abstained=readings[0].abstained if all(reading.abstained for reading in readings) else None,
        gaps=tuple(gap for reading in readings for gap in reading.gaps),
    )


def _joined_whisper(readings: Sequence[WhisperReading]) -> WhisperReading | None:
    if not readings:
        return None
    return WhisperReading(
        "".join(reading.transcript for reading in readings),
        max(readings, key=lambda reading: len(reading.transcript)).detected_language,
        "".join(reading.detected_transcript for reading in readings),
        tuple(difference for reading in readings for difference in reading.differences),
        _total(reading.word_edits for reading in readings),
        _total(reading.character_edits for reading in readings),
    )


def _total(edits: Iterable[Edits]) -> Edits:
    return Edits(*map(sum, zip(*((one.errors, one.length) for one in edits), strict=True)))
