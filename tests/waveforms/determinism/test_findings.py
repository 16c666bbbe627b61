import pytest

from evalkit.stats.gates.completeness import check_samples
from evalkit.waveforms.determinism.evidence import Agreement
from evalkit.waveforms.determinism.findings import Determinism

IDENTICAL = Agreement(identical=3, same_take=0, different=0, relative_l2=None, leading=3)
NOISY = Agreement(identical=0, same_take=3, different=0, relative_l2=0.02, leading=3)
DIFFERENT = Agreement(identical=0, same_take=0, different=3, relative_l2=None, leading=0)
COMPLETE = check_samples([(None, None)], {}, 0)


@pytest.mark.parametrize(
    ("repeats", "reseeds", "summary"),
    [
        (IDENTICAL, DIFFERENT, "The audio depends only on the input and the seed."),
        (IDENTICAL, IDENTICAL, "The audio depends only on the input (seeds ignored)."),
        (
            NOISY,
            None,
            "The audio is not repeatable: the same input gave different samples (run-to-run noise, up to a "
            "relative L2 of 0.02). Apart from that noise, the audio depends only on the input.",
        ),
    ],
)
def test_the_summary_says_what_determines_the_audio(repeats, reseeds, summary):
    assert Determinism(repeats, reseeds, None, reseeds is not None, None, (), (), COMPLETE).summary == summary
