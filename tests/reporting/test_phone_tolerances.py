"""Every output marks a changed phone by the tolerances of the clip's own language."""

from pathlib import Path

import pytest
from judged_runs import result

from evalkit.records import WordVerdict
from evalkit.reporting.frames import phonemes_frame
from evalkit.reporting.html.clip import sample_html
from evalkit.reporting.html.run_charts import phone_changes
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.stats.trials import select_trials
from evalkit.stats.words.worst import worst_of

PIN = WordVerdict("pin", 0.9, expected_phones=("p", "i", "n"), heard_phones=("p", "i", "ŋ"), failed=True)
"""Good speakers of Mandarin merge these two endings, and those of English do not."""


def clip_in(language):
    return result(0, "degraded", sample={"language": language}, words=(PIN,))


@pytest.mark.parametrize(("language", "changes"), [("en", 1), ("zh", 0)])
def test_a_change_is_counted_only_where_good_speech_does_not_make_it(language, changes):
    clip = clip_in(language)
    assert (phonemes_frame([clip]).edit == "changed").sum() == changes
    assert len(phone_changes([clip])) == changes
    assert len(worst_of(select_trials([clip])).sounds) == changes
    assert "".join(clip_evidence(clip, Path("run")).items).count("^") == changes


def test_a_card_marks_the_change_only_in_english(tmp_path):
    english, mandarin = (sample_html(clip_in(language), tmp_path) for language in ("en", "zh"))
    assert (english.count("<mark"), mandarin.count("<mark")) == (1, 0)
