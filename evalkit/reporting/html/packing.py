"""Which clips a page of limited size lists, and which of them bring their audio."""

import hashlib
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

from markupsafe import Markup

from evalkit.records import Result, Sample, Verdict
from evalkit.reporting.html.clip import card, evidence
from evalkit.reporting.html.clip_kinds import ClipIndex
from evalkit.reporting.html.media import Media
from evalkit.reporting.html.origin import Origin
from evalkit.stats.trials import select_trials
from evalkit.workers import in_threads

VERDICT_ORDER = (Verdict.WRONG, Verdict.BROKEN, Verdict.DEGRADED, Verdict.ERROR, Verdict.CORRECT)
TEXT_SHARE = 0.6
"""Of the room, the most that cards may take before any audio is added."""
RANDOM_SHARE = 0.4
"""Of the room for audio, the most that the review's random subset may take."""
EXCERPT_SHARE = 0.3
"""Of the room for audio, the most that the parts around the faults of long recordings may take."""
ALL_EXCERPTS_SHARE = 0.6
"""The same, with the parts that have no spectrogram. They also get any room that is left at the end."""
REFERENCE_TAG_BYTES = 80
LEFT_OUT = "The page had no room for all of this audio, so this player needs the run folder beside the page."
AUDIO_LEFT_OUT = "audio: left out"
"""The group of the clips whose audio is not in the page."""


@dataclass(frozen=True)
class Card:
    result: Result
    rank: int
    markup: Markup
    embedded: bool = False
    left_out: bool = False
    """It has audio that the page had no room for."""
    excerpts: Sequence[Media] = ()

    @cached_property
    def size(self) -> int:
        return len(self.markup.encode())


@dataclass(frozen=True)
class Packed:
    cards: tuple[Card, ...]
    """Failures first."""
    random_subset: tuple[Card, ...]
    """In the order drawn, so that any first part of it is a random subset too."""
    lossless: bool
    references: Mapping[int, str] = field(default_factory=dict)
    """The sound of each reference clip, by the number that cards name it by."""


def fingerprint(results: Sequence[Result]) -> str:
    """Identify a run by its audio, wherever it is stored and whichever panel judged it."""
    return hashlib.sha256(ascii([(r.sample.id, r.sample.audio_sha256) for r in results]).encode()).hexdigest()


def random_order(results: Sequence[Result]) -> list[Result]:
    """Shuffle the trials without regard to their verdicts."""
    drawn = list(select_trials(results).results)
    random.Random(fingerprint(results)).shuffle(drawn)
    return drawn


def pack(
    results: Sequence[Result],
    index: ClipIndex,
    origin: Origin,
    page: Path,
    room: int,
    review_clips: int,
    first: int = 0,
) -> Packed:
    """Make cards of at most `room` bytes in all, numbered from `first`.

    Audio goes first to the faults of long recordings, then to the random subset, and then by interest.
    """
    drawn = random_order(results)[:review_clips]
    ranked = sorted(results, key=lambda result: (index.urgency(result), *_severity(result)))
    packer, by_interest = _Packer(ranked, index, origin, page, first), _by_interest(ranked)
    packer.list_clips([*drawn, *by_interest], int(room * TEXT_SHARE))
    spare = room - packer.used
    lossless = 2 * packer.stored_bytes() <= spare
    limit = packer.used + int(spare * EXCERPT_SHARE)
    for result in by_interest:
        packer.add_excerpts(result, limit, lossless)
    if not lossless:
        for result in by_interest:
            packer.add_other_excerpts(result, room - int(spare * (1 - ALL_EXCERPTS_SHARE)))
    limit, subset = room if lossless else packer.used + int(spare * RANDOM_SHARE), []
    for result, packed in packer.embed_each(drawn, limit, lossless):
        if packed is None or packed.left_out:
            break  # Skipping long clips would bias the subset.
        if packed.embedded or result.sample.audio is None:
            subset.append(packed)
    for result, _ in packer.embed_each(by_interest, room, lossless):
        packer.add_other_excerpts(result, room)
    cards = sorted(packer.cards.values(), key=lambda one: one.rank)
    return Packed(tuple(cards), tuple(subset), lossless, packer.sounds)


def _severity(result: Result) -> tuple[int, float]:
    return VERDICT_ORDER.index(result.judgement.verdict), -(result.judgement.p_garbled or 0.0)


def _by_interest(ranked: Sequence[Result]) -> list[Result]:
    """Take failing, doubtful and flawed clips in turn, and then the rest in their order."""
    failures = [result for result in ranked if result.judgement.verdict is not Verdict.CORRECT]
    doubtful = [result for result in ranked if result.judgement.review]
    flawed = [result for result in ranked if result.judgement.flaws]
    in_turn = filter(None, chain.from_iterable(zip_longest(failures, doubtful, flawed)))
    return list({result.sample.id: result for result in chain(in_turn, ranked)}.values())


class _Packer:
    def __init__(
        self, ranked: Sequence[Result], index: ClipIndex, origin: Origin, page: Path, first: int
    ) -> None:
        self.cards: dict[str, Card] = {}
        self.used = 0
        self.sounds: dict[int, str] = {}
        self._references: dict[str | None, int] = {}
        self._smallest_refused: dict[int, int] = {}
        """For each limit, the smallest file that did not fit. No larger one is worth encoding."""
        self._index = index
        self._origin = origin
        self._page = page
        self._ranks = {result.sample.id: rank for rank, result in enumerate(ranked, first)}

    def list_clips(self, results: Sequence[Result], limit: int) -> None:
        """Add cards without audio, until one would pass `limit`."""
        for result in results:
            if result.sample.id not in self.cards and not self._keep(self._linked_card(result), limit):
                return

    def add_excerpts(self, result: Result, limit: int, lossless: bool) -> None:
        """Add the audio and spectrograms around a long recording's first faults, as far as they fit."""
        if listed := self.cards.get(result.sample.id):
            self._add(listed, self._origin.excerpts(result, lossless=lossless, room=limit - self.used), limit)

    def add_other_excerpts(self, result: Result, limit: int) -> None:
        """Add the audio around the other faults of a long recording that the page does not hold whole."""
        if (listed := self.cards.get(result.sample.id)) and listed.left_out:
            self._add(listed, self._origin.other_excerpts(result, listed.excerpts, limit - self.used), limit)

    def _add(self, listed: Card, excerpts: list[Media], limit: int) -> None:
        while excerpts and not self._keep(
            self._linked_card(listed.result, [*listed.excerpts, *excerpts]), limit
        ):
            excerpts.pop()

    def embed_each(
        self, results: Sequence[Result], limit: int, lossless: bool
    ) -> Iterator[tuple[Result, Card | None]]:
        """Add the audio to each clip's card in turn, if it fits. Yield the card, or None if it is not listed.

        Encoding takes most of a page's time, so threads encode the next few short clips meanwhile.
        """

        def encode(sample: Sample) -> Media | None:
            is_wanted = self._is_worth_encoding(sample, limit)
            return self._origin.short_media(sample, lossless=lossless) if is_wanted else None

        for result, ready in zip(results, in_threads(encode, (one.sample for one in results)), strict=True):
            if self._is_worth_encoding(result.sample, limit):
                self._embed(result, ready, limit, lossless)
            yield result, self.cards.get(result.sample.id)

    def _is_worth_encoding(self, sample: Sample, limit: int) -> bool:
        listed, refused = self.cards.get(sample.id), self._smallest_refused.get(limit)
        if listed is None or not listed.left_out:
            return False
        return refused is None or self._origin.stored_bytes([sample]) < refused

    def _embed(self, result: Result, ready: Media | None, limit: int, lossless: bool) -> None:
        listed = self.cards[result.sample.id]
        # The whole recording replaces the excerpts that have no spectrogram.
        drawn = [excerpt for excerpt in listed.excerpts if excerpt.picture]
        freed = sum(excerpt.size for excerpt in listed.excerpts if not excerpt.picture)
        room = limit - self.used + freed
        media = (
            ready.if_it_fits(room)
            if ready
            else self._origin.media(result.sample, lossless=lossless, room=room)
        )
        if isinstance(media, str):
            self._keep(
                self._card(result, evidence(result, self._origin, media, in_list=not self._index.run)), None
            )
        elif media:
            reference = self._reference(result.sample, limit - media.size - listed.size, lossless)
            body = evidence(
                result, self._origin, media, drawn, reference=reference, in_list=not self._index.run
            )
            self._keep(replace(self._card(result, body), embedded=True), limit)
        if self.cards[result.sample.id].left_out:
            self._smallest_refused[limit] = self._origin.stored_bytes([result.sample])

    def stored_bytes(self) -> int:
        samples = [one.result.sample for one in self.cards.values()]
        references = [replace(sample, audio=sample.ref_audio) for sample in samples if sample.ref_audio]
        return self._origin.stored_bytes([*samples, *references])

    def _reference(self, sample: Sample, limit: int, lossless: bool) -> int | None:
        """Return the number of the sample's reference clip, storing it at its first use if it fits."""
        room = limit - self.used - REFERENCE_TAG_BYTES
        if sample.ref_audio not in self._references and (
            sound := self._origin.reference(sample, lossless=lossless, room=room)
        ):
            number = self._references[sample.ref_audio] = self._ranks[sample.id]
            self.sounds[number] = sound
            self.used += len(sound) + REFERENCE_TAG_BYTES
        return self._references.get(sample.ref_audio)

    def _linked_card(self, result: Result, excerpts: Sequence[Media] = ()) -> Card:
        """Make a card that plays the whole clip from the run folder."""
        link = self._origin.link(result.sample, self._page)
        body = evidence(result, self._origin, LEFT_OUT, excerpts, link=link, in_list=not self._index.run)
        return replace(self._card(result, body, AUDIO_LEFT_OUT), left_out=True, excerpts=tuple(excerpts))

    def _card(self, result: Result, body: Markup, *more_groups: str) -> Card:
        rank, kinds = self._ranks[result.sample.id], self._index.kinds[result.sample.id]
        groups = [*self._index.groups_of(result), *more_groups]
        run = self._index.run
        return Card(
            result, rank, card(result, rank, body, kinds, groups, opened=rank == 0 and not run, run=run)
        )

    def _keep(self, new: Card, limit: int | None) -> bool:
        old = self.cards.get(new.result.sample.id)
        used = self.used + new.size - (old.size if old else 0)
        if limit is not None and used > limit:
            return False
        self.cards[new.result.sample.id], self.used = new, used
        return True
