"""A server that refuses every request is not sent the whole run, and one that refuses some is."""

import threading

import pytest
from scripted_server import DONE, Play, event, failure, london

from evalkit.errors import EndpointError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.collect.refusal_watch import FAILURES_TO_STOP

TEXT_ONLY = "Unsupported output modalities audio for this model. Supported modalities: text"
REFUSALS = [
    *((failure(status, "It is not allowed"), "It is not allowed") for status in (400, 404, 422, 429, 500)),
    (failure(400, TEXT_ONLY), TEXT_ONLY),
    (failure(400, "This model has no audio output"), "no audio output"),
    (Play([event({"error": {"message": TEXT_ONLY, "code": 400}}), DONE]), TEXT_ONLY),
    (Play([b"<html>Welcome</html>"], 200, {}), "not a chat completion"),
]
REFUSED = failure(400, "It is not allowed")
PAIR = Suite("pair", (Case("refused", "Say: left"), Case("fine", "Say: right")), repeats=12)


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(suite="london", **options):
        return collect(suite, CollectOptions(scripted.url, retries=0, progress=False, **options), tmp_path)

    return gather


class ByCase:
    """Stands for a scripted server's plays, and chooses one by the request that has just come."""

    def __init__(self, server, choose):
        self._server, self._choose = server, choose

    def __len__(self):
        return 1

    def __getitem__(self, _):
        return self._choose(self._server.bodies[-1]["messages"][-1]["content"])


@pytest.mark.parametrize(("play", "message"), REFUSALS)
def test_the_run_stops_after_a_few_with_the_servers_message(command, scripted, tmp_path, play, message):
    scripted.plays = [play]
    flags = ("--endpoint", scripted.url, "--retries=0", "--no-judge", "--out", tmp_path / "run")
    status, _, err = command("run", "london", *flags)
    assert (status, len(scripted.bodies)) == (3, FAILURES_TO_STOP)
    assert message in " ".join(err.split())
    assert not any(sample.talker_fault for sample in RunFolder.open(tmp_path / "run").samples())


@pytest.mark.parametrize("suite", ["london", "one-word"])
@pytest.mark.parametrize(
    "options", [{"concurrency": 3}, {"concurrency": 16}, {"concurrency": 4, "bursts": True}]
)
def test_it_stops_at_any_concurrency(gather, scripted, suite, options):
    scripted.plays = [REFUSED]
    with pytest.raises(EndpointError, match="It is not allowed"):
        gather(suite, repeats=100, **options)
    assert len(scripted.bodies) < FAILURES_TO_STOP + 2 * options["concurrency"]


@pytest.mark.parametrize("status", [400, 404, 500])
@pytest.mark.parametrize("options", [{}, {"concurrency": 8}, {"concurrency": 6, "bursts": True}])
def test_one_refused_case_does_not_stop_the_others(gather, scripted, options, status):
    scripted.plays = ByCase(scripted, lambda text: failure(status, "No") if "left" in text else london())
    samples = gather(PAIR, **options).samples()
    assert len(samples) == 24
    assert all(bool(sample.error) == (sample.case == "refused") for sample in samples)


def test_a_slow_answer_outweighs_quick_refusals(gather, scripted):
    all_refused = threading.Event()
    last = Play([*REFUSED.steps, all_refused.set], REFUSED.status, REFUSED.headers)
    slow = london(lambda: all_refused.wait(20), 0.2)
    scripted.plays = [slow, *[REFUSED] * (FAILURES_TO_STOP - 1), last, london()]
    samples = gather(concurrency=2).samples()
    assert (len(samples), sum(bool(sample.error) for sample in samples)) == (30, FAILURES_TO_STOP)


def test_a_run_with_a_good_sample_goes_on_and_so_does_its_resumption(gather, scripted):
    scripted.plays = [london(), REFUSED]
    assert len(gather().samples()) == 30
    assert gather(resend_errors=True).sent == 29


def test_a_stopped_run_is_finished_once_the_server_is_put_right(gather, scripted):
    scripted.plays = [REFUSED]
    with pytest.raises(EndpointError):
        gather()
    scripted.plays = [london()]
    assert [sample.error for sample in gather().samples()] == [None] * 30
