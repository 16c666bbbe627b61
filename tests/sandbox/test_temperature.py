from random import Random

from evalkit.workflows.collect import CollectOptions, collect


def test_the_fault_rate_follows_the_temperature_and_is_the_garble_rate_at_the_usual_one(
    garbling_sandbox, tmp_path
):
    garbled = {}
    for temperature in (0.4, None, 1.5):
        options = CollectOptions(garbling_sandbox.url, 20, 1, talker_temperature=temperature, progress=False)
        samples = collect("london", options, tmp_path / str(temperature)).samples()
        garbled[temperature] = {one.seed for one in samples if garbling_sandbox.injection(one).kind}
    assert garbled[0.4] < garbled[None] < garbled[1.5]
    assert garbled[None] == {
        one.seed for one in samples if Random(f"garble {one.seed} {one.text}").random() < 0.5
    }
