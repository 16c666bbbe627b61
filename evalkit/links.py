"""Sentences whose counts carry links to the clips that they count.

A linked sentence is a `str`, so a gate's reason or a note can hold one, and only a page looks at its links.
Build it with `joined` or `separated`. An f-string, or any method of `str`, gives plain text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

EVERY_RUN = "*"
"""The `run` of a link to clips of any of a page's runs."""
FOR_LINKS = {"json": False}
"""The metadata of a result's field that only holds ids for links, and is left out of its JSON."""


@dataclass(frozen=True)
class NightCount:
    """One night's part of a count."""

    night: str
    failures: int
    trials: int
    is_in_report: bool = True
    """False if the night's report counts otherwise, because it has other cases or had another judge."""


@dataclass(frozen=True)
class Link:
    """The clips that a count leads to."""

    kind: str = ""
    """The kind of clip to show, such as `error` or `false alarm`. If it is empty, every kind is shown."""
    among: str = ""
    """Narrows the clips to one group, such as `turn: 2`, `word: London` or a slice's `NAME: VALUE`."""
    run: str = ""
    """On a page that shows several runs, such as a comparison, the name of the run that has the clips."""
    ids: tuple[str, ...] = ()
    """The members of the group, if a page cannot tell them from each clip alone."""
    nights: tuple[NightCount, ...] = ()
    """For a count that adds up several nights, the count of each night. Otherwise it is empty."""


@dataclass(frozen=True)
class Part:
    text: str
    link: Link | None = None


class Linked(str):
    parts: tuple[Part, ...]


def parts_of(text: str) -> tuple[Part, ...]:
    return text.parts if isinstance(text, Linked) else (Part(text),)


def from_parts(parts: Sequence[Part]) -> str:
    text = "".join(part.text for part in parts)
    if not any(part.link for part in parts):
        return text
    sentence = Linked(text)
    sentence.parts = tuple(part for part in parts if part.text)
    return sentence


def links_in(texts: Iterable[str]) -> list[Link]:
    return [part.link for text in texts for part in parts_of(text) if part.link]


def linked(text: str, link: Link | None) -> str:
    return from_parts([Part(text, link)])


def counted(count: int, text: str, kind: str = "", among: str = "", run: str = "") -> str:
    """Link the text that gives a count to the clips that it counts, if there are any."""
    return linked(text, Link(kind, among, run) if count else None)


def naming(ids: Sequence[str], text: str, group: str, run: str = "") -> str:
    """Link a text to the clips with these ids, if there are any. A page calls them `group`."""
    return linked(text, Link(among=group, run=run, ids=tuple(ids)) if ids else None)


def joined(*texts: str) -> str:
    return from_parts([part for text in texts for part in parts_of(text)])


def separated(separator: str, texts: Iterable[str]) -> str:
    """Join texts as `str.join` does, and keep their links."""
    return joined(*[piece for text in texts for piece in (separator, text)][1:])


def about_run(run: str, text: str) -> str:
    """Point the links of a sentence about one run at that run, for a document about several."""
    return from_parts([Part(p.text, p.link and replace(p.link, run=run)) for p in parts_of(text)])
