"""Words with one spelling and two sounds, and which sound a sentence calls for."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from evalkit.text.english.sentence import DETERMINERS, FUNCTION_WORDS, Neighbours, word_set
from evalkit.text.phones import Phones, sound_key, split_phones


@dataclass(frozen=True)
class Sense:
    name: str
    phones: Phones
    roles: str
    """Commonest first: n for a noun, a for an adjective, v for a present verb, p for a past one."""
    cues: frozenset[str]
    """Words that make this sense likelier when they are near."""


# word | IPA | roles | name | cues. A word's commoner sense is first.
_TABLE = """
read | ɹid | vn | in "reed" | access permission permissions only write
read | ɹɛd | pa | in "red" | yesterday ago last already once never
lead | lid | vna | in "need" | singer role guitar take took
lead | lɛd | na | in "led" | pipe pipes paint poisoning metal pencil acid heavy zinc copper exposure gold
live | lɪv | v | in "give"
live | laɪv | a | in "five" | music show broadcast stream concert audience coverage wire tv performance
lives | laɪvz | n | in "knives"
lives | lɪvz | v | in "gives" | who
wind | wɪnd | n | in "win" | power energy speed turbine turbines blew blows rain
wind | waɪnd | v | in "find" | clock watch
winds | wɪndz | n | in "win"
winds | waɪndz | v | in "find" | road path river trail clock
wound | wund | nv | in "moon" | heal healed deep bleeding
wound | waʊnd | pa | in "sound" | up around down tightly clock through
tear | tɛɹ | vn | in "air" | cloth fabric paper wear muscle apart up
tear | tɪɹ | n | in "near" | eye eyes cheek face shed cry cried wiped rolled single fell gas drop duct up
tears | tɪɹz | n | in "near" | eye eyes
tears | tɛɹz | vn | in "air" | cloth fabric paper muscle apart
bow | baʊ | vn | in "now" | take took ship boat stern head deep
bow | boʊ | n | in "go" | arrow arrows tie tied ribbon violin hair string drew
bows | baʊz | vn | in "now"
bows | boʊz | n | in "go" | arrows ribbon ribbons violin hair
row | ɹoʊ | vn | in "go"
row | ɹaʊ | n | in "now" | blazing furious
sow | soʊ | v | in "go"
sow | saʊ | n | in "now" | pig piglets
bass | beɪs | na | in "base" | guitar drum player
bass | bæs | n | in "mass" | fish fishing sea lake river caught striped grilled
dove | dʌv | n | in "love"
dove | doʊv | p | in "stove" | into under
close | kloʊs | a | in "dose" | friend friends call enough to by
close | kloʊz | vn | in "doze" | door window eyes please drew
use | juz | v | in "news"
use | jus | n | in "juice" | no of
excuse | ɪkskjus | n | in "juice"
excuse | ɪkskjuz | v | in "news" | me
abuse | əbjus | n | in "juice"
abuse | əbjuz | v | in "news"
minute | mɪnɪt | nv | in "a minute ago"
minute | maɪnut | a | in "minute detail" | detail details amount amounts particles traces quantities
record | ɹɛkɚd | na | in "a record"
record | ɹɪkɔɹd | v | in "to record"
records | ɹɛkɚdz | n | in "a record"
records | ɹɪkɔɹdz | v | in "to record"
present | pɹɛzənt | na | in "a present"
present | pɹɪzɛnt | v | in "to present"
produce | pɹədus | v | in "to produce"
produce | pɹoʊdus | n | in "fresh produce" | fresh local organic aisle
project | pɹɑdʒɛkt | n | in "a project"
project | pɹədʒɛkt | v | in "to project"
object | ɑbdʒɛkt | n | in "an object"
object | əbdʒɛkt | v | in "to object"
desert | dɛzɚt | na | in "a desert"
desert | dɪzɜt | v | in "to desert"
refuse | ɹɪfjuz | v | in "to refuse"
refuse | ɹɛfjus | n | in "a heap of refuse" | heap collection bin dump
rebel | ɹɛbəl | na | in "a rebel"
rebel | ɹɪbɛl | v | in "to rebel"
resume | ɹɪzum | v | in "to resume"
resume | ɹɛzəmeɪ | n | in "résumé" | job
separate | sɛpɹət | a | in "a separate room"
separate | sɛpɚeɪt | v | in "to separate"
estimate | ɛstəmət | n | in "an estimate"
estimate | ɛstəmeɪt | v | in "to estimate"
graduate | ɡɹædʒuət | na | in "a graduate"
graduate | ɡɹædʒueɪt | v | in "to graduate"
"""


def _senses() -> dict[str, tuple[Sense, ...]]:
    senses: dict[str, tuple[Sense, ...]] = {}
    for row in _TABLE.strip().splitlines():
        word, ipa, roles, name, *cues = row.split(" | ")
        senses[word] = (*senses.get(word, ()), Sense(name, split_phones(ipa), roles, word_set("".join(cues))))
    return senses


SENSES = _senses()

_MODALS = word_set(
    "will would shall should can could may might must cannot can't won't wouldn't shouldn't couldn't don't "
    "doesn't didn't let's i'll you'll he'll she'll we'll they'll"
)
_PERFECT = word_set("have has had having haven't hasn't hadn't i've you've we've they've been was were be")
_ADVERBS = word_set("not never always already just also often ever really still")
_SUBJECTS = word_set("i you he she it we they")
_QUESTION_WORDS = word_set("how why when where what and but or so")
_TAKE_INFINITIVE = word_set(
    "want wants wanted need needs needed have has had able how try tried trying like love ought decided"
)
_TAKE_PREPOSITION = word_set("due exposed exposure next close thanks listen listening compared switch")
_OBJECTS = DETERMINERS | word_set("me him her his us them it")


def ranked_senses(word: str, neighbours: Neighbours) -> tuple[list[Sense], list[Sense]]:
    """Return the senses that the sentence allows, likeliest first, and those that it rules out."""
    senses = SENSES[word]
    roles, is_settled = _role(senses, neighbours)
    fitting = [sense for sense in senses if set(roles) & set(sense.roles)] or list(senses)
    # "They have read access" breaks the rule for "have read".
    ruled_out = [
        sense
        for sense in senses
        if is_settled and sense not in fitting and neighbours.after[0] not in sense.cues
    ]
    allowed = [sense for sense in senses if sense not in ruled_out]
    return sorted(
        allowed,
        key=lambda sense: (
            neighbours.after[0] not in sense.cues,
            sense not in fitting,
            0 if sense.roles == "a" else -len(sense.cues & neighbours.nearby),
        ),
    ), ruled_out


def said_as(sense: Sense, word: str, ways: Sequence[Phones]) -> tuple[Phones, ...]:
    """Return those of the word's pronunciations that are nearest to this sense, then the sense's own."""

    def distance(way: Phones, other: Sense) -> tuple[int, int]:
        keys = sound_key(way), sound_key(other.phones)
        return Levenshtein.distance(*keys), Levenshtein.distance(way, other.phones)

    nearest = [way for way in ways if min(SENSES[word], key=lambda other: distance(way, other)) is sense]
    return tuple(dict.fromkeys((*nearest, sense.phones)))


def _role(senses: Sequence[Sense], neighbours: Neighbours) -> tuple[str, bool]:
    """Return the parts of speech that the word may be here, and whether its neighbours make that certain."""
    before, after = neighbours.before, neighbours.after[0]
    if before[0] in DETERMINERS:
        return "na", before[0] != "a" or before[1] in ("", *FUNCTION_WORDS) or after not in FUNCTION_WORDS
    previous, earlier = before[1:3] if before[0] in _ADVERBS else before[:2]
    if previous in _MODALS:
        # Not in "Can lead harm us?", nor where the modal is a noun, as in "the will read aloud".
        is_question = earlier in ("", *_QUESTION_WORDS) and previous not in ("don't", "let's")
        is_noun = earlier in (*DETERMINERS, "his", "her", "last", "in", "free") or (
            previous in ("can", "may") and earlier not in _SUBJECTS and after not in _OBJECTS
        )
        return "v", not is_noun and (not is_question or after in _OBJECTS or previous.endswith("'ll"))
    if previous == "to":
        # Not in "exposure to lead" or "listen to live music".
        others = "".join(sense.roles for sense in senses if "v" not in sense.roles)
        is_no_adjective = "p" in others or after in ("", *FUNCTION_WORDS)
        is_verb = earlier in _TAKE_INFINITIVE or after in _OBJECTS or ("n" not in others and is_no_adjective)
        if is_verb and earlier not in _TAKE_PREPOSITION:
            return "v", True
        return ("navp" if earlier in _TAKE_PREPOSITION else "v"), False
    has_past = any("p" in sense.roles for sense in senses)
    if previous in _PERFECT:
        # Not in "we have wound dressings" or "all I did was read".
        is_settled = has_past and senses[0].roles[0] == "v" and "did" not in before and "do" not in before
        return ("p" if has_past else "na"), is_settled
    if previous in _SUBJECTS and earlier in (*_MODALS, "do", "does", "did"):
        return "v", previous not in ("it", "you")
    if previous in ("he", "she"):
        return ("p" if has_past else "v"), has_past and earlier == ""
    if previous in ("i", "we", "they"):
        return "vp", earlier in ("", *_QUESTION_WORDS)
    if previous in ("please", "you", "do", "does", "did") or (not previous and after in _OBJECTS):
        return "v", False
    if previous in ("is", "are", "of", "in", "for", "his", "her", "this", "no", "some"):
        return "pna", False
    return ("vp" if after in _OBJECTS else "navp"), False
