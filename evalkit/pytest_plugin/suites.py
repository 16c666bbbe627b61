"""Collect a suite file as tests, one for each case or conversation."""

from collections.abc import Iterable
from types import ModuleType

import pytest

from evalkit.errors import EvalkitError, InputError, spelling_options
from evalkit.inputs.suites.suite import load_suite
from evalkit.pytest_plugin.assertions import Speech
from evalkit.pytest_plugin.session import SESSION
from evalkit.records import Case, conversations_of

TEST_NAME = "case"


class SuiteFile(pytest.Module):
    """A module of one parametrised test, so that conftest's fixtures and their parameters apply."""

    def _getobj(self) -> ModuleType:
        session = self.config.stash[SESSION]
        try:
            with spelling_options(session.spelling):
                suite = load_suite(self.path, session.settings.get("media_root"))
        except InputError as error:
            raise self.CollectError(str(error)) from None

        turns_of = {turns[0].id: turns for turns in conversations_of(suite.cases)}
        first = [turns[0] for turns in turns_of.values()]

        @pytest.mark.parametrize("speech_case", first, ids=[case.conversation or case.id for case in first])
        def test(speech: Speech, speech_case: Case) -> None:
            speech._assert_case(suite, speech_case, turns_of[speech_case.id][1:])

        module = ModuleType(self.path.name)
        setattr(module, TEST_NAME, test)
        return module

    def funcnamefilter(self, name: str) -> bool:
        return name == TEST_NAME

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        for item in super().collect():
            if isinstance(item, pytest.Item):
                item.location = (self.nodeid, 0, item.name)
            yield item


def point_at_suite(item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
    """Make a case's report name the suite file, and show the message without this module's source."""
    if not isinstance(item.parent, SuiteFile) or call.when != "call" or call.excinfo is None:
        return
    if isinstance(call.excinfo.value, pytest.skip.Exception):
        report.longrepr = (str(item.path), 1, f"Skipped: {call.excinfo.value}")
    elif call.excinfo.errisinstance((AssertionError, EvalkitError)):
        report.longrepr = call.excinfo.getrepr(style="value", tbfilter=False)
