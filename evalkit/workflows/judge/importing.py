"""Copy audio that was recorded elsewhere into a run folder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from evalkit.audio.coerce import Samples, coerce_audio
from evalkit.audio.talker_channel import open_talker_wav
from evalkit.audio.wav import WHOLE, Span, as_wav
from evalkit.errors import InputError
from evalkit.inputs.common import storable, warn
from evalkit.inputs.languages import language_of
from evalkit.inputs.manifests.audio_folder import files_under, skipped_under
from evalkit.inputs.manifests.clips import Clip, Layout, file_ids, is_audio_name
from evalkit.inputs.manifests.manifest import read_manifest
from evalkit.inputs.pronunciations import shared_pronunciations
from evalkit.read_log import log_read, notes_of, read_log
from evalkit.records import Pronunciations, Sample, WrittenPronunciations
from evalkit.store.cache import short_digest
from evalkit.store.files import sha256_of, writing
from evalkit.store.run_folder import NEXT_ORDER, RunFolder, RunMeta, new_run_path
from evalkit.text.language_table import whole_tag, with_language
from evalkit.wording import count_of, some_of
from evalkit.workers import spare_workers, spread

ROWS_AT_ONCE = 32
FEWEST_SHARED_CLIPS = 200
"""With fewer clips, starting worker processes would take longer than copying the clips here."""
CLIP_S = 1.0
"""The duration that is assumed for every clip when clips are grouped into tasks for the workers."""
MAX_NOTED = 20
"""How many files a run's notes name. The warnings name them all."""

Converted = tuple[IO[bytes] | None, str | None]
"""A clip as a temporary WAV file, or else the reason why it cannot be read."""


@dataclass(frozen=True)
class _Copy:
    """A clip to copy into a run, and what an earlier import has stored of it."""

    clip: Clip
    order: int
    reference: str | None
    """The path of its reference clip in the run."""
    earlier_takes: int
    earlier_sha256: str | None


def import_manifest(
    manifest: Path,
    out: Path | None = None,
    *,
    language: str | None = None,
    tags: Mapping[str, str] | None = None,
    layout: Layout | None = None,
    pronunciations: WrittenPronunciations | None = None,
    channel: int | None = None,
) -> RunFolder:
    """Copy the clips of a manifest or a folder into `out`, or a new folder under reports/."""
    name = manifest.resolve().name if manifest.is_dir() else manifest.stem
    with read_log() as log:
        clips = _with_pronunciations(read_manifest(manifest, language, layout), pronunciations)
    used = [*log, *(file for clip in clips for file in (clip.audio, clip.ref_audio) if file)]
    notes = (*notes_of(log)[:MAX_NOTED], *_warn_of_skipped(manifest, used))
    return import_clips(clips, out, name=name, tags=tags, inputs=list(log), notes=notes, channel=channel)


def import_files(
    files: Sequence[Path],
    text: str,
    out: Path | None = None,
    *,
    language: str | None = None,
    tags: Mapping[str, str] | None = None,
    pronunciations: WrittenPronunciations | None = None,
    channel: int | None = None,
) -> RunFolder:
    """Copy audio files that should all say `text`, or those in one folder.

    Their ids are their stems, or their paths if two agree.
    """
    source = files[0]
    if source.is_dir():
        files = [file for file in files_under(source) if is_audio_name(file.name)]
    files = list(dict.fromkeys(files))
    notes = _warn_of_skipped(source, files)
    if not files:
        raise InputError(f"{source} holds no audio files.")
    tag = language_of(text, language or None, "The text")
    clips = [
        with_language(Clip(clip_id, file, text), tag)
        for clip_id, file in zip(file_ids(files), files, strict=True)
    ]
    return import_clips(
        _with_pronunciations(clips, pronunciations),
        out,
        name="clips",
        tags=tags,
        notes=notes,
        channel=channel,
    )


def import_clips(
    clips: Sequence[Clip],
    out: Path | None,
    *,
    name: str,
    tags: Mapping[str, str] | None = None,
    inputs: Sequence[Path] = (),
    notes: tuple[str, ...] = (),
    channel: int | None = None,
) -> RunFolder:
    """Copy clips into a run. A file that is absent or unreadable becomes an error sample.

    A second import resumes the first, and replaces each error whose file can now be read.
    `channel` counts from 1, and applies to the rows that name none of their own.
    """
    settings = {
        "clips": len(clips),
        "rows_digest": _digest(clips),
        **({"channel": channel} if channel else {}),
    }
    benchmark = clips[0].benchmark if clips else None
    meta = RunMeta(suite=name, tags=tags or {}, settings=settings, benchmark=benchmark, notes=notes)
    meta = replace(meta, inputs=tuple(storable(path.resolve()) for path in inputs))
    run = RunFolder.create(out or new_run_path(name), meta)
    with run.sole_collector():
        stored = {sample.id: sample.audio_sha256 for sample in run.samples()}
        takes = Counter(sample.id for sample in run.iter_takes())
        references = _add_references(run, [clip for clip in clips if not stored.get(clip.id)])
        copies = [
            _Copy(clip, order, references.get(clip.ref_audio), takes[clip.id], stored.get(clip.id))
            for order, clip in enumerate(clips)
        ]
        for source in filter(None, (clip.audio for clip in clips)):
            log_read(source)  # A worker cannot add to this process's log.
        workers = spare_workers() if len(clips) >= FEWEST_SHARED_CLIPS else 0
        copied = spread(partial(_copy_clip, run, channel), ((copy, CLIP_S) for copy in copies), workers)
        new = ((sample, None) for sample in copied if sample)
        while rows := list(islice(new, ROWS_AT_ONCE)):
            run.add_samples(rows, replaces_error=True)
    return run


def add_clip(
    run: RunFolder,
    sample_id: str,
    audio: Any,
    text: str,
    *,
    rate: int | None = None,
    language: str | None = None,
    pronunciations: Pronunciations | None = None,
    extra: Mapping[str, str] | None = None,
    channel: int | None = None,
) -> Sample:
    """Add a clip in any form that `coerce_audio` takes. A file that cannot be read gives an error sample."""
    sample = Sample(
        sample_id,
        text,
        None,
        order=NEXT_ORDER,
        pronunciations=pronunciations or {},
        extra=extra or {},
    )
    sample = with_language(sample, language_of(text, language, f"Clip {sample_id!r}"))
    with _talker_wav_or_error(run, coerce_audio(audio, rate), WHOLE, channel) as (wav, error):
        return run.add_sample(replace(sample, error=error), wav)


def _with_pronunciations(clips: Sequence[Clip], written: WrittenPronunciations | None) -> list[Clip]:
    """Give every clip the pronunciations of an option. A row's own come first."""
    shared = shared_pronunciations(written, set(map(whole_tag, clips)))
    return [replace(clip, pronunciations={**shared, **clip.pronunciations}) for clip in clips]


def _warn_of_skipped(source: Path, used: Sequence[Path]) -> tuple[str, ...]:
    """Warn of whatever else a folder holds, and return the note for its run."""
    names = list(map(storable, skipped_under(source, used))) if source.is_dir() else []
    if not names:
        return ()
    lead = f"Skipped in {storable(source)}, and not judged:"
    warn(f"{lead} {', '.join(names)}.")
    return (f"{lead} {some_of(names, MAX_NOTED)}.",)


def _add_references(run: RunFolder, clips: Sequence[Clip]) -> dict[Path | None, str]:
    """Store the reference clips, and return their paths in the run. An unreadable one only gets a warning."""
    first_users = {clip.ref_audio: clip.id for clip in reversed(clips) if clip.ref_audio}
    stored: dict[Path | None, str] = {}
    faults = []
    for path, clip_id in reversed(first_users.items()):
        try:
            wav = as_wav(path)
        except InputError as error:
            faults.append(f"that of {clip_id!r}: {error}")
        else:
            stored[path] = run.add_reference(wav)
    if faults:
        warn(f"No voice is compared with {count_of(len(faults), 'reference clip')}, such as {faults[0]}")
    return stored


def _digest(clips: Sequence[Clip]) -> str:
    """Digest a manifest's rows. Stored runs resume by this, so for whole files it must never change."""
    rows = [
        [clip.id, clip.text, clip.language, clip.extra, *(() if clip.span == WHOLE else astuple(clip.span))]
        + ([clip.pronunciations] if clip.pronunciations else [])
        for clip in clips
    ]
    return short_digest(*rows)


def _sample_of(copy: _Copy) -> Sample:
    clip = copy.clip
    return Sample(
        clip.id,
        clip.text,
        None,
        order=copy.order,
        language=clip.language,
        language_tag=clip.language_tag,
        pronunciations=clip.pronunciations,
        source=storable(clip.audio.absolute()) if clip.audio else None,
        source_start_s=clip.span.start_s,
        ref_audio=copy.reference,
        extra=clip.extra,
    )


def _copy_clip(run: RunFolder, channel: int | None, copy: _Copy) -> Sample | None:
    """Store a clip's audio, and return the sample to add, or None if the run's earlier one stays."""
    clip = copy.clip
    converting = (
        nullcontext((None, clip.error or "The row names no audio file."))
        if clip.error or clip.audio is None
        else _talker_wav_or_error(run, clip.audio, clip.span, channel)
    )
    with converting as (wav, error):
        if wav is None:
            return None if copy.earlier_takes else replace(_sample_of(copy), error=error)
        if copy.earlier_sha256 is None:
            return run.store_audio(_sample_of(copy), wav, take=copy.earlier_takes + 1)
        if sha256_of(wav) != copy.earlier_sha256:
            raise InputError(
                f"{clip.audio} has changed since it was imported into {run.path}. Choose a new folder."
            )
        return None


@contextmanager
def _talker_wav_or_error(
    run: RunFolder, audio: Path | bytes | Samples, span: Span, channel: int | None
) -> Iterator[Converted]:
    with writing(run.path), ExitStack() as stack:
        try:
            converted: Converted = stack.enter_context(open_talker_wav(audio, span, channel, run.path)), None
        except InputError as error:
            converted = None, str(error)
        yield converted
