"""One small discussion, written as each tool would write it, must read the same."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flockmap.domain.errors import InputError
from flockmap.sources.files import ArcFile, open_file
from tests.support.archives import counts, json_lines, read_posts, saved, table

ANN, BOB, CAT = "1231600000000000001", "22", "33"
HANDLES = {ANN: "Ann", BOB: "Bob", CAT: "NA"}
WHEN = datetime(2022, 5, 28, 20, 12, tzinfo=UTC)
ISO, V1_TIME, UNIX = "2022-05-28T20:12:00.000Z", "Sat May 28 20:12:00 +0000 2022", 1653768720
TEXT = "Tea &amp; cake with @NA #Party"
# Ann posts and mentions NA; Bob retweets that; NA replies to it; Bob quotes it.
AUTHORS = {"1": ANN, "2": BOB, "3": CAT, "4": BOB}
TEXTS = {"1": TEXT, "2": f"RT @Ann: {TEXT}", "3": "@Ann yes", "4": "Look"}
MENTIONS = {"1": [CAT], "2": [ANN, CAT], "3": [ANN], "4": []}


def on(post, wanted, value):
    return value if post == wanted else ""


def handles_in(post):
    return [HANDLES[account] for account in MENTIONS[post]]


def v1(post):
    return {
        "id_str": post,
        "created_at": V1_TIME,
        "full_text": TEXTS[post],
        "user": {"id_str": AUTHORS[post], "screen_name": HANDLES[AUTHORS[post]]},
        "entities": {
            "user_mentions": [{"id_str": key, "screen_name": HANDLES[key]} for key in MENTIONS[post]],
            "hashtags": [{"text": "Party"}] * (post == "1"),
        },
        **({"retweeted_status": v1("1")} if post == "2" else {}),
        **({"in_reply_to_status_id_str": "1", "in_reply_to_user_id_str": ANN} if post == "3" else {}),
        **({"quoted_status": v1("1")} if post == "4" else {}),
    }


def web(post):
    legacy = v1(post)
    user = legacy.pop("user")
    if legacy.pop("retweeted_status", None):
        wrapped = {"__typename": "TweetWithVisibilityResults", "tweet": web("1")}
        legacy["retweeted_status_result"] = {"result": wrapped}
    place = "core" if post in "12" else "legacy"
    return {
        "id": 1.2e18,
        "rest_id": post,
        "core": {"user_results": {"result": {place: {"screen_name": user["screen_name"]}}}},
        **({"quoted_status_result": {"result": web("1")}} if legacy.pop("quoted_status", None) else {}),
        "legacy": legacy | {"user_id_str": user["id_str"]},
    }


def v2_user(account):
    return {"id": account, "username": HANDLES[account]}


def v2(post, author_field=None):
    kind = {"2": "retweeted", "3": "replied_to", "4": "quoted"}.get(post)
    original = v2("1", author_field) if kind and author_field else {"id": "1"}
    return {
        "id": post,
        "author_id": AUTHORS[post],
        "created_at": ISO,
        "text": TEXTS[post],
        "entities": {
            "mentions": [{"username": handle} for handle in handles_in(post)],
            "hashtags": [{"tag": "Party"}] * (post == "1"),
        },
        **({"referenced_tweets": [{"type": kind, **original}]} if kind else {}),
        **({author_field: v2_user(AUTHORS[post])} if author_field else {}),
    }


def v2_message(data):
    return {"data": data, "includes": {"users": list(map(v2_user, HANDLES)), "tweets": [v2("1")]}}


def twarc_v1_row(post):
    return {
        "id": post,
        "parsed_created_at": "2022-05-28 20:12:00+00:00",
        "user_id": AUTHORS[post],
        "user_screen_name": HANDLES[AUTHORS[post]],
        "text": TEXTS[post],
        "tweet_type": {"1": "original", "2": "retweet", "3": "reply", "4": "quote"}[post],
        "in_reply_to_user_id": on(post, "3", ANN),
        "in_reply_to_status_id": on(post, "3", "1"),
        "retweet_or_quote_id": "1" if post in "24" else "",
        "retweet_or_quote_user_id": ANN if post in "24" else "",
    }


def twarc_csv_row(post):
    shown = "1" if post == "2" else post
    return {
        "id": post,
        "referenced_tweets.replied_to.id": on(post, "3", "1"),
        "referenced_tweets.retweeted.id": on(post, "2", "1"),
        "referenced_tweets.quoted.id": on(post, "4", "1"),
        "author_id": AUTHORS[post],
        "in_reply_to_user_id": on(post, "3", ANN),
        "retweeted_user_id": on(post, "2", ANN),
        "quoted_user_id": on(post, "4", ANN),
        "created_at": ISO,
        "text": TEXTS[shown],
        "entities.hashtags": on(shown, "1", '["#Party"]'),
        "entities.mentions": json.dumps([f"@{handle}" for handle in handles_in(shown)]),
        "author.username": HANDLES[AUTHORS[post]],
    }


def tcat_row(post):
    return {
        "id": post,
        "time": UNIX,
        "from_user_name": HANDLES[AUTHORS[post]],
        "text": TEXTS[post],
        "to_user_name": on(post, "3", "ann"),
        "in_reply_to_status_id": on(post, "3", "1"),
        "quoted_status_id": on(post, "4", "1"),
        "from_user_id": AUTHORS[post],
        "mentions": "; ".join(handles_in(post) * 2),
    }


def twitwi_row(post):
    mentions = MENTIONS["1" if post == "4" else post]
    return {
        "id": post,
        "timestamp_utc": f"{UNIX}.0",
        "user_screen_name": HANDLES[AUTHORS[post]],
        "text": TEXTS[post] + on(post, "4", f" « Ann: {TEXT} — https://twitter.com/Ann/status/1 »"),
        "to_userid": on(post, "3", ANN),
        "to_tweetid": on(post, "3", "1"),
        "user_id": AUTHORS[post],
        "retweeted_id": on(post, "2", "1"),
        "retweeted_user_id": on(post, "2", ANN),
        "quoted_id": on(post, "4", "1"),
        "quoted_user_id": on(post, "4", ANN),
        "mentioned_names": "|".join(HANDLES[account].lower() for account in mentions),
        "mentioned_ids": "|".join(mentions),
    }


def fourcat_row(post):
    return {
        "id": post,
        "thread_id": "1",
        "unix_timestamp": UNIX,
        "body": TEXTS[post],
        "author": HANDLES[AUTHORS[post]],
        "author_id": AUTHORS[post],
        "is_retweet": "yes" if post == "2" else "no",
        "retweeted_user": on(post, "2", "Ann"),
        "quote_author": on(post, "4", "Ann"),
        "replied_author": on(post, "3", "Ann"),
        "mentions": ",".join(handles_in(post)),
    }


def nodexl_row(post, relationship, target):
    return {
        "Vertex 1": HANDLES[AUTHORS[post]].lower(),
        "Vertex 2": target,
        "Relationship": relationship,
        "Tweet": TEXTS[post],
        "Tweet Date (UTC)": "28/05/2022 20:12",
        "Imported ID": f"'{post}",
        "Quoted Status ID": on(post, "4", "1"),
        "Author ID": AUTHORS[post],
    }


FILES = {
    "twarc v1 JSONL": json_lines(*map(v1, AUTHORS)),
    "twarc v1 table": table(*map(twarc_v1_row, AUTHORS)),
    "twarc2 pages": json_lines(v2_message(list(map(v2, AUTHORS)))),
    "stream": json_lines(*(v2_message(v2(post)) for post in AUTHORS)),
    "twarc2 flattened": json_lines(*(v2(post, "author") for post in AUTHORS)),
    "4CAT (X API v2)": json_lines(*(v2(post, "author_user") for post in AUTHORS)),
    "twarc-csv": table(*map(twarc_csv_row, AUTHORS)),
    "DMI-TCAT (CSV)": "\ufeff" + table(*map(tcat_row, AUTHORS)),
    "DMI-TCAT (TSV)": "\ufeff" + table(*map(tcat_row, AUTHORS), delimiter="\t"),
    "twitwi": table(*map(twitwi_row, AUTHORS)),
    "semicolons": "My export\n\n" + table(*map(twitwi_row, AUTHORS), delimiter=";"),
    "Zeeschuimer": json_lines(*({"source_platform": "twitter.com", "data": web(post)} for post in AUTHORS)),
    "4CAT NDJSON": json_lines(*(web(post) | {"__import_meta": {}} for post in AUTHORS)),
    "4CAT table": table(*map(fourcat_row, AUTHORS)),
    "NodeXL": ",,Visual Properties\n"
    + table(
        nodexl_row("1", "Mentions", "na"),
        nodexl_row("2", "MentionsInRetweet", "na"),
        nodexl_row("3", "Replies to", "ann"),
        nodexl_row("4", "Tweet", "bob"),
        nodexl_row("2", "Retweet", "ann"),
    ),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_discussion(tmp_path, name, pack):
    path = saved(tmp_path, pack(FILES[name].encode()))
    posts, ids, tally = read_posts(path)

    def joined(key):
        return ids.get(key, key)

    assert name in open_file(path).format
    assert (tally.usable, tally.damaged) == (4, 0)
    assert {post.id: post.author for post in posts} == AUTHORS
    assert {post.created_at for post in posts} == {WHEN}
    original, retweet, reply, quote = posts
    assert list(map(joined, original.participants())) == [ANN, CAT]
    assert list(map(joined, retweet.participants())) == [BOB, ANN]
    assert joined(retweet.retweeted_account) == ANN
    assert retweet.text == original.text == "Tea & cake with @NA #Party"
    assert retweet.hashtags == original.hashtags == ("Party",)
    assert joined(reply.replied_account) == ANN
    assert set(map(joined, reply.participants())) == {CAT, ANN}
    assert joined(quote.quoted_account) == ANN or quote.quoted_post == "1"
    assert (quote.text, quote.mentions, quote.is_retweet) == ("Look", (), False)


@pytest.mark.parametrize("name", [name for name in FILES if name not in ("twarc2 pages", "NodeXL")])
def test_a_last_line_cut_off_costs_only_that_line(tmp_path, name):
    content = FILES[name]
    last_line = content.splitlines(keepends=True)[-1]
    posts, _, tally = read_posts(saved(tmp_path, content[: -len(last_line) * 2 // 3]))
    assert [post.id for post in posts] == ["1", "2", "3"]
    assert counts(tally) == (4, 3, 1, 0)
    assert tally.reasons[0].lines == [content.count("\n")]


def test_files_of_several_formats_can_be_joined(tmp_path):
    names = ["twarc v1 JSONL", "twarc2 pages", "Zeeschuimer", "twarc2 flattened", "twarc v1 JSONL"]
    _, _, tally = read_posts(saved(tmp_path, "".join(FILES[name] for name in names)))
    assert counts(tally) == (20, 20, 0, 0)


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_corrupted_file_is_read_or_refused_but_never_crashes(tmp_path_factory, name, data):
    content = FILES[name].encode()
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(
        st.sampled_from([b"", b'"', b"\n", b",", b"\xff", b"null", b"-1", b"[{", b"\r", b"1E+18"])
    )
    path = saved(
        tmp_path_factory.getbasetemp(),
        content[:start] + junk + content[start + data.draw(st.integers(0, 9)) :],
    )
    try:
        # With its header broken, a table of posts can still name a source and a target.
        if isinstance(file := open_file(path), ArcFile):
            assert len(file.frame()) > 0
            return
        posts, _, tally = read_posts(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert tally.usable == len(posts) > 0
        assert not {"", "@", "-1"} & {key for post in posts for key in (post.id, *post.participants())}
