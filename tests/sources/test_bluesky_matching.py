import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flockmap.domain.errors import InputError
from flockmap.domain.topic import Crawl
from flockmap.simulation.bluesky_records import POSTS, commit
from flockmap.sources.bluesky.batches import BatchBuilder
from flockmap.sources.bluesky.matching import Matcher


def matcher(*keywords, languages=()):
    return Matcher({"topic": Crawl(keywords=keywords, languages=languages)})


def is_collected(found_by, **record):
    builder = BatchBuilder(found_by, "server")
    # In the middle, since only the ends of a batch are parsed whatever they hold.
    for time_us, each in enumerate(({"text": ""}, record, {"text": ""}), 1):
        builder.add(
            json.dumps(commit("did:plc:a", POSTS, str(time_us), each) | {"time_us": time_us}).encode()
        )
    batch = builder.finish()
    assert (batch.events, batch.first.time_us, batch.last.time_us, batch.damaged) == (3, 1, 3, set())
    return bool(batch.posts)


def facet(text, shown, kind, **feature):
    start = text.encode().index(shown.encode())
    index = {"byteStart": start, "byteEnd": start + len(shown.encode())}
    return {"index": index, "features": [{"$type": f"app.bsky.richtext.facet#{kind}", **feature}]}


@pytest.mark.parametrize(
    ("keyword", "hits", "misses"),
    [
        (
            "cat",
            ["A CAT.", "#cat", "the cat's", "cat_club", "¡cat!", "cat🐈", "私のcatです"],
            ["cats", "scat", "cat2", "catñ"],
        ),
        ("city budget", ["City\n budget!", "city-budget"], ["budget city", "city budgets", "city's budget"]),
        ('"city budget"', ["the city budget"], ["city"]),
        ("#vote", ["#Vote now", "(#vote)", "＃vote"], ["vote", "#vote2027", "#vote_no", "a#vote", "# vote"]),
        ("#elección", ["#ELECCION", "#eleccio\u0301n"], ["#elecciones"]),
        ("cafe", ["Café", "cafe\u0301", "ＣＡＦＥ", "𝐂𝐚𝐟𝐞", "Cafe™"], ["cafés"]),
        ("café", ["cafe", "CAFÉ"], ["caf"]),
        ("straße", ["STRASSE"], ["straßen"]),
        ("İstanbul", ["istanbul", "ISTANBUL", "ıstanbul"], []),
        ("Łódź", ["lodz"], []),
        ("εκλογές", ["ΕΚΛΟΓΕΣ"], []),
        ("мой", ["МОЙ"], ["мои"]),
        ("ёлка", ["Елка"], []),
        ("مصر", ["مِصْر"], ["مصري"]),
        ("चुनाव", ["आज चुनाव है"], ["चुनावी", "चनव"]),
        ("東京", ["明日は東京に行く", "#東京タワー"], ["東。京", "東 京", "京東"]),
        ("ガス", ["都市ガスの", "ｶﾞｽ"], ["カス"]),
        ("サーバー", ["このサーバーは"], ["サバ"]),
        ("#東京", ["行く #東京"], ["#東京タワー", "東京"]),
        ("เลือกตั้ง", ["การเลือกตั้งครั้งนี้"], ["เลือก"]),
        ("선거", ["이번 선거는"], ["선 거"]),
        ("AI規制", ["新しいAI規制案", "AI 規制"], ["OpenAI規制"]),
        ("🍉", ["a🍉🍉b"], ["🍈"]),
        ("❤️", ["I ❤ it"], []),
        ("👍", ["👍🏽"], []),
        ("🇸🇪", ["🇺🇸🇸🇪"], ["🇺🇸🇪🇸"]),
        ("covid-19", ["COVID 19", "covid‑19"], ["covid-190"]),
        ("don't", ["don’t"], ["don"]),
        ("C++", ["I like c++."], ["vitamin C", "c#"]),
        ("$TSLA", ["buy $tsla"], ["tsla"]),
        ("node.js", ["Node.js rocks"], ["node js"]),
        ("a.*", ["a"], ["abc"]),
        ("cat", ["cat https://x.test"], ["https://x.test/cat"]),
    ],
)
def test_what_a_keyword_matches(keyword, hits, misses):
    found = [text for text in hits + misses if is_collected(matcher(keyword), text=text)]
    assert found == hits


WORDS = st.lists(st.sampled_from(["a", "b", "ab", "ba", "ж"]), min_size=1, max_size=8)


@given(
    st.lists(WORDS.map(lambda words: words[:3]), min_size=1, max_size=5),
    WORDS,
    st.sampled_from([" ", ", ", "\n"]),
)
def test_many_phrases_match_as_one_regular_expression_each_would(phrases, words, separator):
    text = separator.join(words)
    crawls = {str(number): Crawl(keywords=(" ".join(phrase),)) for number, phrase in enumerate(phrases)}
    expected = {
        str(n) for n, phrase in enumerate(phrases) if re.search(r"\b" + r"\W+".join(phrase) + r"\b", text)
    }
    assert Matcher(crawls).topics_of(text.upper()) == expected


def test_links_and_handles_are_cut_out_by_bytes_and_match_only_as_addresses():
    text = "🐈🐈 é @news.bsky.social vote www.daily.test/cats... ok"
    facets = [
        facet(text, "@news.bsky.social", "mention", did="did:plc:b"),
        facet(text, "www.daily.test/cats...", "link", uri="https://www.daily.test/cats/and-dogs"),
    ]
    hits = ["vote", "ok", "e", "@news", "@news.bsky.social", "daily.test", "https://daily.test/cats/"]
    misses = ["social", "news", "www", "cats", "@new", "@news.bsky", "aily.test"]
    assert [each for each in hits + misses if is_collected(matcher(each), text=text, facets=facets)] == hits


def test_a_tag_outside_the_text_counts():
    assert is_collected(matcher("#vote"), text="", tags=["Vote"])
    assert is_collected(matcher("vote"), text="", tags=["Vote"])


def test_a_link_that_the_text_does_not_show_counts():
    card, words = (
        {"external": {"uri": "https://daily.test/a"}},
        facet("here", "here", "link", uri="https://daily.test"),
    )
    for record in ({"embed": card}, {"embed": {"media": card}}, {"facets": [words]}):
        assert is_collected(matcher("daily.test"), text="here", **record)


def test_any_of_a_posts_languages_counts_whatever_its_region():
    portuguese = matcher("gato", languages=("pt",))
    assert is_collected(portuguese, text="gato", langs=["en", "pt-BR"])
    assert not is_collected(portuguese, text="gato", langs=["es"])
    assert not is_collected(portuguese, text="gato")


def test_a_post_is_kept_although_other_fields_break_the_schema():
    assert is_collected(matcher("cats"), text="cats", langs="en", facets={"a": 1}, createdAt=5, reply=[])
    assert not is_collected(matcher("cats"), text=["cats"])


@pytest.mark.parametrize(
    ("keyword", "language", "message"),
    [
        ("!?", "en", "no letter"),
        ("#", "en", "no letter"),
        ("a " * 200, "en", "longer"),
        ("a", "english", "code"),
    ],
)
def test_keywords_and_languages_that_could_match_nothing_are_refused(keyword, language, message):
    with pytest.raises(InputError, match=message):
        matcher(keyword, languages=(language,))


def test_real_events_are_all_understood(real_data):
    lines = (real_data / "api/bluesky/jetstream-v1.jsonl").read_bytes().splitlines()
    builder = BatchBuilder(matcher("天幕"), "server")
    for line in lines:
        builder.add(line)
    batch = builder.finish()
    commits = [event["commit"] for event in map(json.loads, lines) if "commit" in event]
    made = [each["collection"].rpartition(".")[2] for each in commits if each["operation"] == "create"]
    assert (batch.events, batch.damaged) == (len(lines), set())
    assert (len(batch.likes), len(batch.follows)) == (made.count("like"), made.count("follow"))
    assert len(batch.posts) == made.count("repost") + 1
