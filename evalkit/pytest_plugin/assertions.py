"""The object behind the `speech` fixture."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar, Unpack

import pytest

from evalkit.errors import EndpointError, EvalkitError, InputError, Mention, spelling_options
from evalkit.gates import Status, conclude
from evalkit.inputs.languages import reply_text
from evalkit.inputs.suites.case_inputs import with_inputs
from evalkit.inputs.suites.suite import Suite
from evalkit.keywords import RequestKeywords
from evalkit.options import IMPORTING
from evalkit.pytest_plugin.attempt import Attempt
from evalkit.pytest_plugin.clip_checks import clip_document, clip_gate, gate_document, one_clip, require_text
from evalkit.pytest_plugin.gates import choose_gate, suite_gate
from evalkit.pytest_plugin.no_worse_checks import compare_finished, compare_sampled, evidence
from evalkit.pytest_plugin.resuming import name_for_clip
from evalkit.pytest_plugin.waveform_checks import evidence_path, saved_plots, with_session_settings
from evalkit.pytest_plugin.workbench import Workbench, spoken_as
from evalkit.records import Case, JudgedRun, Rate, Result, Verdict, WrittenPronunciations
from evalkit.reporting.terminal.render import as_text
from evalkit.spelling import as_keyword
from evalkit.stats.compare import Comparison
from evalkit.stats.gates.measures import FEWEST_FOR_P95
from evalkit.stats.gates.planned import PlannedGate
from evalkit.text.language_table import find_language, with_language
from evalkit.waveforms.determinism.check import Determinism, determinism
from evalkit.waveforms.diff.check import AudioDiff, RunDiff, diff
from evalkit.waveforms.parity.check import Parity, parity
from evalkit.workflows.builds.build_list import list_builds
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.sampler import run_plan
from evalkit.workflows.collect.sender import Sender
from evalkit.workflows.gated import GateResult, RunningGate, until_decided
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.measure_gates import measure_gates, require_columns_of_cases

__tracebackhide__ = True

NO_ENDPOINT = (
    "no speech endpoint: give --speech-endpoint=URL, a speech_endpoint fixture, or endpoint= in the call"
)
DESELECT = 'A job that has no server can leave these tests out with -m "not speech".'
EMPTY_ENDPOINT = f"The speech endpoint is empty, as when its variable is unset. Give it a URL. {DESELECT}"
CALL_ONLY = dict.fromkeys(("out", "repeats"), True)
"""A waveform check takes these from its call, and not from the session's options of the same names."""

T = TypeVar("T")
File = str | os.PathLike[str]
Files = File | Sequence[File]


class Speech:
    """Assertions about speech. A fault of the model raises AssertionError, and any other an EvalkitError."""

    def __init__(self, bench: Workbench, attempt: Attempt, endpoint: str | None) -> None:
        self._bench = bench
        self._attempt = attempt
        self._endpoint = endpoint

    def __repr__(self) -> str:
        return "<speech>"

    def assert_says(
        self,
        audio: Any,
        text: str,
        *,
        rate: int | None = None,
        channel: int | None = None,
        language: str | None = None,
        pronunciations: WrittenPronunciations | None = None,
        on: Rate | None = None,
    ) -> Result:
        """Assert that a path, a file's bytes, an array with its `rate`, or `(samples, rate)` says `text`.

        `channel` counts from 1, and picks the talker's side of a call.
        """
        bench, name = self._bench, self._attempt.next_name()

        def hear() -> tuple[Result, Rate]:
            IMPORTING["channel"].check(channel)
            asked, clip = bench.named_rate(on), one_clip(audio, rate)
            tag, spoken = spoken_as(require_text("text", text), language, pronunciations)
            bench.require_listeners(text, tag, spoken)
            run, extra = bench.run, self._attempt.extra
            clip_id = name_for_clip(run, name, clip, text, find_language(tag).code, spoken, channel)
            if not run.samples([clip_id]):
                add_clip(
                    run,
                    clip_id,
                    clip,
                    text,
                    language=tag,
                    pronunciations=spoken,
                    extra=extra,
                    channel=channel,
                )
            return bench.judge.judge(run, {clip_id}).results[0], asked or bench.panel.default_rate

        result, counted = self._explained(name, hear, {"on": on, "channel": channel})
        gate = clip_gate(result, counted)
        conclusion = conclude([gate])
        self._attempt.note_clip(conclusion.test_outcome, result, bench.panel)
        message = as_text(clip_document(result, bench.run.path)) if gate.decided else gate.reason
        conclusion.require_pass(message, InputError if result.judgement.verdict is Verdict.ERROR else None)
        return result

    def assert_rate(
        self,
        prompt: str,
        expect: str | Sequence[str] = (),
        *,
        accept: float | None = None,
        reject: float | None = None,
        alpha: float | None = None,
        power: float | None = None,
        sequential: bool | None = None,
        gate: str | None = None,
        on: Rate | None = None,
        match: Literal["contains", "exact"] = "contains",
        language: str | None = None,
        pronunciations: WrittenPronunciations | None = None,
        endpoint: str | None = None,
        max_errors: float | None = None,
        max_p95: Mapping[str, float] | None = None,
        min_mean: Mapping[str, float] | None = None,
        audio: Files = (),
        image: Files = (),
        video: Files = (),
        history: Sequence[str | Mapping[str, Any]] = (),
        ref_audio: File | None = None,
        ref_text: str | None = None,
        **request: Unpack[RequestKeywords],
    ) -> GateResult:
        """Sample `prompt` under a gate that passes a failure rate of `accept`, and fails `reject`."""
        name = self._attempt.next_name()
        plan = {"accept": accept, "reject": reject, "alpha": alpha, "power": power, "sequential": sequential}
        limits = {"max_errors": max_errors, "max_p95": max_p95, "min_mean": min_mean}

        def sample() -> GateResult:
            if match not in ("contains", "exact"):
                raise InputError(f"match must be contains or exact, not {match!r}.")
            answers = expect if isinstance(expect, list | tuple) else [expect]
            texts = tuple(require_text("expect", answer) for answer in answers)
            asked = prompt if prompt == "" and (audio or image or video) else require_text("prompt", prompt)
            tag, spoken = spoken_as(reply_text(asked, texts), language, pronunciations)
            case = with_language(Case(name, asked, texts, match, pronunciations=spoken), tag)
            media = {"audio": audio, "image": image, "video": video, "ref_audio": ref_audio}
            case = with_inputs(case, media | {"history": history, "ref_text": ref_text})
            chosen = choose_gate(gate, plan, self._bench.settings)
            return self._sample(case, chosen, on, endpoint, self._bench.collect_options("", request), limits)

        ended = self._explained(name, sample, {"on": on, **limits, **plan, **request})
        return self._passed(ended)

    def assert_no_worse(
        self,
        a: Any,
        b: Any = None,
        *,
        max_increase: float,
        suite: File | None = None,
        on: Rate | None = None,
        by: str | None = None,
        max_errors: float | None = None,
        budget: int | None = None,
        start: str | None = None,
        endpoint: str | None = None,
        **request: Unpack[RequestKeywords],
    ) -> Comparison:
        """Assert that a rise of `max_increase` or more from A's failure rate to B's is ruled out.

        The sides are runs or counts. With a `suite` they are endpoints, and B is by default the session's.
        With `start`, or with `{build}` in `endpoint`, they are the names of two builds.
        """
        bench, name = self._bench, self._attempt.next_name()
        gating = {"max_increase": max_increase, "on": on, "by": by, "max_errors": max_errors}
        sampling = {"budget": budget, "start": start, "endpoint": endpoint, **request}

        def compare() -> tuple[Comparison, dict[str, JudgedRun]]:
            if suite is None:
                return compare_finished(bench, [a, b], gating, sampling)
            url = self._required(endpoint) if start else endpoint
            if url and b is None:
                raise InputError("Name both builds, the older one first.")
            builds = list_builds([a, b if url else self._required(b)], url, start)
            return compare_sampled(bench, name, suite, builds, gating, sampling)

        comparison, runs = self._explained(name, compare, gating | sampling)
        conclusion = conclude(comparison.gates)
        self._attempt.note_comparison(name, conclusion.test_outcome, comparison.gates[0].reason)
        if not conclusion.passed:
            conclusion.require_pass(self._explained(name, lambda: evidence(bench, name, comparison, runs)))
        return comparison

    def assert_same_audio(
        self, a: Any, b: Any, *, rate: int | None = None, **limits: Any
    ) -> AudioDiff | RunDiff:
        """Assert that clip or run B is the reference A, within the limits that `evalkit.diff` takes."""
        name = self._attempt.next_name()

        def compare() -> AudioDiff | RunDiff:
            allowance = self._bench.max_errors(limits.get("max_errors"))
            options: dict[str, Any] = limits | {"max_errors": allowance}
            return diff(a, b, rate=rate, **options)

        result = self._explained(name, compare, {"max_errors": limits.get("max_errors")})
        self._require_waveforms_pass(name, result, result)
        return result

    def assert_parity(self, other: Any = None, *, endpoint: Any = None, **options: Any) -> Parity:
        """Assert that `evalkit.parity` finds no fault between the endpoint and `other`, or itself."""
        name = self._attempt.next_name()

        def compare() -> Parity:
            source = self._required(endpoint)
            batch = self._bench.settings.get("concurrency", 1)
            session = {"concurrency": batch} if batch > 1 else {}
            return parity(
                source, other, **session | with_session_settings(self._bench, name, source, options)
            )

        result = self._explained(name, compare, CALL_ONLY | options)
        self._require_waveforms_pass(name, result, *(check.diff for check in result.checks))
        return result

    def assert_deterministic(self, source: Any = None, **options: Any) -> Determinism:
        """Assert that the endpoint, or a function, gives equal samples whenever a request is repeated."""
        name = self._attempt.next_name()

        def repeat() -> Determinism:
            talker, on = self._required(source), self._bench.named_rate(None)
            session: dict[str, Any] = {} if on == "flawed" else {"on": on}
            return determinism(talker, **session | with_session_settings(self._bench, name, talker, options))

        result = self._explained(name, repeat, CALL_ONLY | options)
        self._require_waveforms_pass(name, result)
        return result

    def _require_waveforms_pass(
        self, name: str, result: AudioDiff | RunDiff | Parity | Determinism, *plotted: AudioDiff | RunDiff
    ) -> None:
        """Record a comparison of waveforms, and raise unless it passed."""
        conclusion = conclude(result.gates)
        self._attempt.note_waveforms(name, conclusion.test_outcome, result.summary)
        if conclusion.passed:
            return
        document = result.document()
        if conclusion.status is Status.FAILED:
            folder = self._explained(name, lambda: evidence_path(self._bench, name))
            document = document.followed_by(*saved_plots(folder, *plotted))
        is_incomplete = isinstance(result, Parity | Determinism) and not result.completeness.complete
        conclusion.require_pass(as_text(document), EndpointError if is_incomplete else None)

    def _passed(self, ended: GateResult) -> GateResult:
        """Return the result of a gate that passed, and raise any other with its evidence."""
        message = as_text(gate_document(ended, self._bench.run.path))
        conclude([ended.gate]).require_pass(message, EndpointError)
        return ended

    def _required(self, endpoint: T | None) -> T | str:
        """Return the call's endpoint, or else the session's. Only outside CI is having none a skip."""
        chosen = self._endpoint if endpoint is None else endpoint
        if isinstance(chosen, str) and not chosen.strip():
            raise InputError(EMPTY_ENDPOINT)
        if chosen is not None:
            return chosen
        if "require" in self._bench.settings:
            pytest.fail(f"{NO_ENDPOINT} (--speech-require is set)", pytrace=False)
        if os.environ.get("CI", "").lower() not in ("", "0", "false"):
            raise InputError(f"CI is set, and there is {NO_ENDPOINT}. {DESELECT}")
        pytest.skip(NO_ENDPOINT)

    def _assert_case(self, suite: Suite, case: Case, later_turns: Sequence[Case] = ()) -> None:
        """Assert that one case of a suite file passes its gate, and so does each later turn after it."""
        name = self._attempt.next_name()
        turns = [
            replace(one, id=f"{name} turn {one.turn}", conversation=name)
            if one.turn
            else replace(one, id=name)
            for one in (case, *later_turns)
        ]

        def sample(turn: Case) -> GateResult:
            gate, on = suite_gate(suite.repeats, self._bench.settings)
            options = self._bench.collect_options("", {}).with_suite(suite)
            return self._sample(turn, gate, on, None, options, {}, turns)

        for turn in turns:
            self._passed(self._explained(turn.id, partial(sample, turn)))

    def _sample(
        self,
        case: Case,
        gate: PlannedGate,
        on: Rate | None,
        endpoint: str | None,
        options: CollectOptions,
        limits: Mapping[str, Any],
        turns: Sequence[Case] = (),
    ) -> GateResult:
        bench = self._bench
        asked, gating = bench.named_rate(on), bench.gating(limits)
        url = self._required(endpoint)
        if not isinstance(url, str):
            raise InputError(f"The endpoint must be a URL as a string, not a {type(url).__name__}.")
        judge = bench.judge  # Refuses a calibration that cannot be used, before any request.
        require_columns_of_cases(gating, [case], options, judge.options)
        with Sender(replace(options, endpoint=url, progress=False)) as sender:
            bench.require_listeners(case.prompt, case.language, case.pronunciations)
            extra = self._attempt.extra | {"endpoint": sender.endpoint}
            fewest = FEWEST_FOR_P95 if gating.max_p95 else 0
            running = RunningGate(gate, asked or bench.panel.default_rate, gating.max_errors, fewest)
            ended = run_plan(case.id, until_decided(running, case, sender, judge, bench.run, extra, turns))
        sampled = JudgedRun(str(bench.run.path), bench.panel, ended.results)
        ended = ended.with_measures(measure_gates(sampled, gating))
        facts = {"on": ended.on, "endpoint": sender.endpoint, "seed": str(bench.seed)}
        facts |= {f"{one.on}_{one.column}": str(one.value) for one in ended.measures if one.value is not None}
        self._attempt.note(case.id, ended.outcome, ended.results, bench.panel, sender.staging.notes, **facts)
        return ended

    def _explained(self, name: str, work: Callable[[], T], keywords: Mapping[str, Any] | None = None) -> T:
        """Record an error that explains itself, and raise it without the frames that it came through.

        It names an option by the call's keyword if there is one, and else as the session has it.
        """
        given = [keyword for keyword, value in (keywords or {}).items() if value is not None]

        def spelling(mention: Mention) -> str | None:
            return as_keyword(mention) if mention.name in given else self._bench.spelling(mention)

        try:
            with self._bench.lock, spelling_options(spelling):
                return work()
        except EvalkitError as error:
            self._attempt.note_error(name, str(error))
            raise error.with_traceback(None) from None
