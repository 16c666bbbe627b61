import pytest
from transcript_pairs import accepts, matches, pairs, usual_phones

from evalkit.text.tokenized import tokenize

SAME = """
같이 가요|가치 가요; 할 수 있어요|할수 이써요; 국물|궁물; 좋다|조타; 꽃잎|꼰닙; 학교|학꾜; 갈게요|갈께요;
돼요|되요;
나의 집|나에 집; 못 해요|모태요; 밥 먹어|밤머거; 3개|세 개; 3층|삼 층; 6월|유월; 50%|오십 프로; 3:30|세 시 반;
₩1,000|천 원; 010|공일공; AI가|에이아이가; Google은|google 은
"""
DIFFERENT = (
    "사과|사자; 살|쌀; 달|탈; 밥을 먹어|밥 먹어; 같이 가요|같이 같이 가요; 3개|네 개; 산|상; AI가|API가"
)


@pytest.mark.parametrize(("text", "transcript"), pairs(SAME))
def test_what_sounds_the_same_matches(text, transcript):
    assert matches(text, transcript, "ko")


@pytest.mark.parametrize(("text", "transcript"), pairs(DIFFERENT))
def test_another_sound_differs(text, transcript):
    assert not matches(text, transcript, "ko")


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("""
        먹어|m ʌ ɡ ʌ; 국물|k u ŋ m u l; 놓고|n o kʰ o; 같이|k a tɕʰ i; 좋아요|tɕ o a j o; 신라|ɕ i l a;
        독립|t o ŋ n i p; 희망|h i m a ŋ; 닭|t a k; 나라|n a ɾ a; 밥 먹어|p a m m ʌ ɡ ʌ; 밥, 물|p a p m u l;
        2명|t u m j ʌ ŋ; 2년|i n j ʌ n
    """),
)
def test_the_sound_changes_are_applied(text, phones):
    assert usual_phones(text, "ko") == phones


@pytest.mark.parametrize(
    ("text", "phones"),
    pairs("달|tʰ a l; 책|tʃ ɛ; 서울|s o u ɾ; 전화|tɕ ʌ n w a; 16|ɕ i m n j u k; bus는|b ʌ s ɯ n ɯ n"),
)
def test_what_a_foreign_listener_cannot_tell_apart_is_accepted(text, phones):
    assert accepts(text, phones, "ko")


@pytest.mark.parametrize(("text", "phones"), pairs("달|p a l; 달|t i l; 달|t a; 서울|s ʌ"))
def test_another_sound_is_not_accepted(text, phones):
    assert not accepts(text, phones, "ko")


def test_only_the_name_before_a_particle_is_guessed():
    words = tokenize("Google은 커요", "ko").words
    assert [(word.written, word.guessed) for word in words] == [
        ("Google", True),
        ("은", False),
        ("커요", False),
    ]


@pytest.mark.parametrize("way", ["서녈", "sʌnjʌl"])
def test_a_given_name_is_found_before_its_particle(way):
    name, particle = tokenize("선열이", "ko", {"선열": (way,)}).words
    assert (name.pronunciations, particle.written) == ((("s", "ʌ", "n", "j", "ʌ", "l"),), "이")
