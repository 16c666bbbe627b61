"""Jobs on builds that are Python talkers. Such a talker fails by giving no audio, as its seed decides."""

import socket
from collections import Counter
from random import Random

from scripted_talker import good

from evalkit.inputs.suites.suite import load_suite
from evalkit.workflows.builds.build_list import Build
from evalkit.workflows.builds.build_sampling import BuildJob
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession


class Talkers:
    """Makes builds, and counts their requests. The request numbered `interrupt_at` is met by Ctrl-C."""

    def __init__(self):
        self.calls, self.interrupt_at = Counter(), None

    def build(self, name, rate=0.0, errors=0.0):
        def speak(text, seed):
            if self.calls.total() == self.interrupt_at:
                raise KeyboardInterrupt
            self.calls[name] += 1
            chance = Random(seed)
            luck = chance.random()
            if chance.random() < errors:
                raise RuntimeError("engine died")
            return None if luck < rate else good(text, seed)

        return Build(name, speak)

    def builds(self, *rates):
        return [self.build(f"v{number}", rate) for number, rate in enumerate(rates)]


def job(builds, out, suite="london", judge=None, collecting=(), **fields):
    options = CollectOptions(builds[0].endpoint, **{"seed": 1, "progress": False, **dict(collecting)})
    judge = judge or JudgingSession(JudgeOptions(panel="small", progress=False))
    return BuildJob(load_suite(suite), builds, options, judge, out, **fields)


def free_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]
