"""Which clips a page of limited size lists, and which of them bring their audio."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from markupsafe import Markup

from evalkit.records import Result, Sample, Verdict
from evalkit.reporting.html.clip import Origin, evidence
from evalkit.reporting.html.media import media_of
from evalkit.reporting.html.rendering import link_to, render
from evalkit.stats.trials import select_trials

VERDICT_ORDER = (Verdict.WRONG, Verdict.BROKEN, Verdict.DEGRADED, Verdict.ERROR, Verdict.CORRECT)
OPEN_CARDS = 5
TEXT_SHARE = 0.6
"""Of the room, the most that cards may take before any audio is added."""
RANDOM_SHARE = 0.4
"""Of the room for audio, the most that the review's random subset may take."""
MIN_BYTES_PER_SECOND = 5_000
"""A clip that would not fit at this rate is not worth encoding."""
REFERENCE_TAG_BYTES = 80
LEFT_OUT = "Left out to keep the page small. This player needs the run folder beside the page."


@dataclass(frozen=True)
class Card:
    result: Result
    rank: int
    markup: Markup
    embedded: bool = False
    left_out: bool = False
    """It has audio that the page had no room for."""

    @property
    def size(self) -> int:
        return len(self.markup.encode())


@dataclass(frozen=True)
class Packed:
    cards: tuple[Card, ...]
    """Failures first."""
    random_subset: tuple[Card, ...]
    """In the order drawn, so that any first part of it is a random subset too."""
    lossless: bool
    references: tuple[str, ...] = ()
    """The sound of each reference clip, which cards name by its place here."""


def fingerprint(results: Sequence[Result]) -> str:
    """Identify a run by its audio, wherever it is stored and whichever panel judged it."""
    return hashlib.sha256(ascii([(r.sample.id, r.sample.audio_sha256) for r in results]).encode()).hexdigest()


def random_order(results: Sequence[Result]) -> list[Result]:
    """Shuffle the trials without regard to their verdicts."""
    drawn = list(select_trials(results).results)
    random.Random(fingerprint(results)).shuffle(drawn)
    return drawn


def pack(results: Sequence[Result], origin: Origin, page: Path, room: int, review_clips: int) -> Packed:
    """Make cards of at most `room` bytes in all: first the random subset, then the clips by interest."""
    drawn = random_order(results)[:review_clips]
    packer = _Packer(results, origin, page)
    by_interest = _by_interest(results)
    packer.list_clips([*drawn, *by_interest], int(room * TEXT_SHARE))
    spare = room - packer.used
    lossless = 2 * packer.stored_bytes() <= spare
    limit, subset = packer.used + int(spare * (1 if lossless else RANDOM_SHARE)), []
    for result in drawn:
        card = packer.embed(result, limit, lossless)
        if card is None or card.left_out:
            break  # Skipping long clips would bias the subset.
        if card.embedded or result.sample.audio is None:
            subset.append(card)
    for result in by_interest:
        packer.embed(result, room, lossless)
    cards = sorted(packer.cards.values(), key=lambda card: card.rank)
    return Packed(tuple(cards), tuple(subset), lossless, tuple(packer.sounds))


def _severity(result: Result) -> tuple[int, bool, float]:
    judgement = result.judgement
    is_good = judgement.verdict is Verdict.CORRECT and not judgement.flaws
    return VERDICT_ORDER.index(judgement.verdict), is_good, -(judgement.p_garbled or 0.0)


def _by_interest(results: Sequence[Result]) -> list[Result]:
    """Take failing, doubtful and flawed clips in turn, then clips with remarks, and then the rest."""
    ranked = sorted(results, key=_severity)
    failures = [result for result in ranked if result.judgement.verdict is not Verdict.CORRECT]
    doubtful = [result for result in ranked if result.judgement.review]
    flawed = [result for result in ranked if result.judgement.flaws]
    in_turn = filter(None, chain.from_iterable(zip_longest(failures, doubtful, flawed)))
    remarked = [
        result
        for result in ranked
        if (judged := result.judgement).ci_judge_pass is False or judged.warnings or judged.thinker_fault
    ]
    return list({result.sample.id: result for result in chain(in_turn, remarked, ranked)}.values())


class _Packer:
    def __init__(self, results: Sequence[Result], origin: Origin, page: Path) -> None:
        self.cards: dict[str, Card] = {}
        self.used = 0
        self.sounds: list[str] = []
        self._references: dict[str | None, int | None] = {None: None}
        self._origin = origin
        self._page = page
        self._ranks = {result.sample.id: rank for rank, result in enumerate(sorted(results, key=_severity))}

    def list_clips(self, results: Sequence[Result], limit: int) -> None:
        """Add cards without audio, until one would pass `limit`."""
        for result in results:
            if result.sample.id not in self.cards:
                body = evidence(result, self._origin, absent=LEFT_OUT, link=self._link(result.sample))
                if not self._keep(replace(self._card(result, body), left_out=True), limit):
                    return

    def embed(self, result: Result, limit: int, lossless: bool) -> Card | None:
        """Add the audio to a clip's card if it fits, and return the card. None if the clip is not listed."""
        card = self.cards.get(result.sample.id)
        if card is None or not card.left_out:
            return card
        audio = self._origin.audio(result.sample)
        if isinstance(audio, str):
            self._keep(self._card(result, evidence(result, self._origin, absent=audio), silent=True), None)
        elif self.used + audio.duration_s * MIN_BYTES_PER_SECOND <= limit:
            media = media_of(audio, lossless=lossless)
            beside = limit - len(media.sound) - len(media.picture) - card.size
            reference = self._reference(result.sample, beside, lossless)
            body = evidence(result, self._origin, media, reference=reference)
            self._keep(replace(self._card(result, body), embedded=True), limit)
        return self.cards[result.sample.id]

    def stored_bytes(self) -> int:
        samples = [card.result.sample for card in self.cards.values()]
        return self._origin.stored_bytes([*samples, *(replace(s, audio=s.ref_audio) for s in samples)])

    def _reference(self, sample: Sample, limit: int, lossless: bool) -> int | None:
        """Return the number of the sample's reference clip, storing it at its first use if it fits."""
        if sample.ref_audio not in self._references and self.used < limit:
            sound = self._origin.reference(sample, lossless=lossless)
            if sound and self.used + len(sound) + REFERENCE_TAG_BYTES <= limit:
                self._references[sample.ref_audio] = len(self.sounds)
                self.sounds.append(sound)
                self.used += len(sound) + REFERENCE_TAG_BYTES
        return self._references.get(sample.ref_audio)

    def _card(self, result: Result, body: Markup, *, silent: bool = False) -> Card:
        rank = self._ranks[result.sample.id]
        is_bad = result.judgement.verdict.counts_as("garbled") or bool(result.judgement.flaws)
        opened = rank == 0 or (rank < OPEN_CARDS and is_bad)
        markup = render("card", result=result, rank=rank, evidence=body, opened=opened, silent=silent)
        return Card(result, rank, markup)

    def _keep(self, card: Card, limit: int | None) -> bool:
        old = self.cards.get(card.result.sample.id)
        used = self.used + card.size - (old.size if old else 0)
        if limit is not None and used > limit:
            return False
        self.cards[card.result.sample.id], self.used = card, used
        return True

    def _link(self, sample: Sample) -> str | None:
        file = self._origin.file(sample)
        return link_to(file, self._page.parent) if file else None
