import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flockmap.study.profiles.terms import LINK, domains_in, language, words_in


def words(text, lang):
    items = pl.select(
        item=0, text=pl.lit(text).str.replace_all(LINK, " "), language=language(pl.lit(lang, pl.String))
    )
    return set(words_in(items)["term"])


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        ("The mayor’s FREE ferry isn't right #tag 2026", "en", {"mayor", "free", "ferry", "right"}),
        ("@ann @bob.bsky.social boat https://a.example/x news.example/b… shop.com", "en", {"boat"}),
        ("boats and bridg…", "en", {"boats"}),
        ("L'attentat de la rédaction", "fr", {"attentat", "rédaction"}),
        ("el puente de la ciudad y los barcos", None, {"puente", "ciudad", "barcos"}),
        ("Cafe\u0301 ＣＡＦÉ", "pt-BR", {"café"}),
        ("die war", "en", {"die", "war"}),
        ("Мост и паром", "ru", {"мост", "паром"}),
        ("İSTANBUL istanbul", "tr", {"istanbul"}),
        ("جِسْر جســر", "ar", {"جسر"}),
        ("किसान आंदोलन", "hi", {"किसान", "आंदोलन"}),
        ("渡轮码头", "zh", {"渡轮", "轮码", "码头"}),
        ("フェリーの運航はNHKで", "ja", {"フェリー", "運航", "nhk"}),
        ("สะพาน เรือข้ามฟาก", "th", {"สะพาน", "เรือข้ามฟาก"}),
        ("🌉 ❤️", "und", set()),
    ],
)
def test_words(text, lang, expected):
    assert words(text, lang) == expected


def test_domains_lose_their_prefixes_and_leave_out_the_platform_and_shorteners():
    urls = ["https://WWW.Paper.example/a?b=c", "http://m.paper.example:8080", "https://on.cc/a", "nonsense"]
    urls += ["https://twitter.com/a/status/1", "https://bit.ly/a", "https://fox.com/"]
    found = domains_in(pl.DataFrame({"item": [0], "urls": [urls]}))
    assert found["term"].to_list() == ["paper.example", "paper.example", "on.cc", "fox.com"]


@given(st.text(max_size=40), st.text(max_size=40), st.none() | st.text(max_size=3))
def test_no_text_brings_a_handle_or_a_link_among_the_words(before, after, lang):
    found = words(f"{before} @hidden_name https://hidden.example/path {after}", lang)
    assert not any("hidden" in word for word in found)
