from datetime import UTC, datetime

import polars as pl
import pytest

from flockmap.domain.errors import InputError
from tests.support.archives import counts, read_posts, saved, table, workbook

TWITWI = "id,timestamp_utc,user_screen_name,user_id,text,to_userid,to_username\n"
NODEXL = ["Vertex 1", "Vertex 2", "Relationship", "Tweet", "Imported ID", "Twitter Page for Tweet"]
COLUMNS = {"author": "Who", "created_at": "When"}
LONG_ID = "1231600000000000001"


def test_ruined_ids_are_reported_and_never_merged(tmp_path):
    rows = [
        "1.2316E+18,,ann,1,lost,,",
        "2,,bob,1.2316E+18,by handle,1.2316E+18,",
        "3,,cat,1.2316E+18,by handle,1.2316E+18,Ann",
        "4,,,1.2316E+18,lost,,",
    ]
    posts, _, tally = read_posts(saved(tmp_path, TWITWI + "\n".join(rows)))
    assert [list(post.participants()) for post in posts] == [["@bob"], ["@cat", "@ann"]]
    damaged, noted = tally.reasons
    assert "spreadsheet" in damaged.text
    assert damaged.lines == [2, 5]
    assert noted.lines[:2] == [3, 4]


def test_long_ids_among_blanks_and_odd_handles_survive(tmp_path):
    content = TWITWI + f"1,,NA,,a,{LONG_ID},\n2,,007,,b,,\n3,,ann,5,c,-1,NA\n"
    posts, _, _ = read_posts(saved(tmp_path, content))
    assert [list(post.participants()) for post in posts] == [["@na", LONG_ID], ["@007"], ["5", "@na"]]


def test_the_na_that_r_writes_for_an_empty_cell_is_not_an_account(tmp_path):
    posts, _, _ = read_posts(saved(tmp_path, TWITWI + "1,,ann,5,a,NA,NA\n2,,bob,6,b,5,ann\n"))
    assert [post.replied_account for post in posts] == [None, "5"]


def test_a_quote_that_never_closes_costs_only_its_row(tmp_path):
    content = TWITWI + '1,,a,1,"open,,\n2,,b,2,plain,,\n3,,c,3,"two\nlines",,\n4,,d,4,x,y,z,extra\n' + TWITWI
    posts, _, tally = read_posts(saved(tmp_path, content))
    assert [(post.id, post.text) for post in posts] == [("2", "plain"), ("3", "two\nlines")]
    assert counts(tally) == (5, 2, 2, 1)
    assert [reason.lines for reason in tally.reasons] == [[2], [6], [7]]


def test_a_tools_export_that_is_not_utf8_loses_only_letters_of_its_texts(tmp_path):
    posts, _, tally = read_posts(saved(tmp_path, (TWITWI + "1,,a,1,café,,\n").encode("cp1252")))
    assert [post.text for post in posts] == ["caf\ufffd"]
    assert "UTF-8" in tally.summary()


def test_another_table_that_is_not_utf8_is_refused_but_one_cut_within_a_character_is_not(tmp_path):
    content, columns = "who,text\nann,tea\nbob,café", {"author": "who"}
    with pytest.raises(InputError, match=r"Line 3 .*CSV UTF-8"):
        read_posts(saved(tmp_path, f"{content}\n".encode("cp1252")), columns)
    posts, _, tally = read_posts(saved(tmp_path, content.encode()[:-1]), columns)
    assert ([post.text for post in posts], counts(tally)) == (["tea"], (2, 1, 1, 0))


@pytest.mark.parametrize("platform", ["simulated", "bluesky"])
def test_an_exported_table_keeps_its_platform(tmp_path, platform):
    content = f"platform,id,author,text,edits,retweeted_account\n{platform},1,2,@ann hi,0,\n"
    assert [post.platform for post in read_posts(saved(tmp_path, content))[0]] == [platform]


def test_minet_puts_its_own_id_after_that_of_its_input_and_marks_context(tmp_path):
    content = "id,id,timestamp_utc,user_screen_name,match_query\n9,1,,ann,1\n9,2,,bob,0\n"
    posts, _, tally = read_posts(saved(tmp_path, content))
    assert [post.id for post in posts] == ["1"]
    assert counts(tally) == (2, 1, 0, 1)


def test_twarc_csv_joins_edits_and_takes_no_other_mention_for_a_renamed_account(tmp_path):
    base = {"author_id": "7", "referenced_tweets.retweeted.id": "9", "text": "RT @old: hi\\n@cat"}
    content = table(
        base
        | {"id": "2", "entities.mentions": '[{"username": "cat"}]', "edit_history_tweet_ids": '["1", "2"]'},
        base | {"id": "3", "entities.mentions": '["@old", "@cat"]'},
    )
    (renamed, known), _, _ = read_posts(saved(tmp_path, content))
    assert (renamed.id, renamed.edits, renamed.text) == ("1", 1, "hi\n@cat")
    assert [list(post.participants()) for post in (renamed, known)] == [["7"], ["7", "@old"]]


def test_early_twarc_csv_has_references_as_json_and_as_rows(tmp_path):
    base = {"author_id": "7", "author.username": "ann", "text": "hi"}
    reference = '[{"type": "retweeted", "id": "9", "author_id": "8"}]'
    content = table(
        base | {"id": "9", "type": "retweeted"}, base | {"id": "1", "referenced_tweets": reference}
    )
    (post,), _, tally = read_posts(saved(tmp_path, content))
    assert (post.retweeted_post, post.retweeted_account, tally.ignored) == ("9", "8", 1)


def test_anonymised_authors_do_not_become_one_account(tmp_path):
    content = "id,thread_id,body,author,author_id,is_retweet\n1,1,hi,REDACTED,REDACTED,no\n"
    with pytest.raises(InputError, match="anonymised"):
        read_posts(saved(tmp_path, content))


def test_a_nodexl_workbook_joins_the_rows_of_a_post(tmp_path):
    edges = [
        ["", "", "Visual Properties"],
        NODEXL,
        [
            "bob",
            "cat",
            "Mentions",
            "RT @Ann: hi @cat",
            float(LONG_ID),
            f"https://twitter.com/#!/bob/status/{LONG_ID}",
        ],
        ["cat", "dan", "Waves at", "hello", "2"],
        ["bob", "ann", "Mentions", "RT @Ann: hi @cat", LONG_ID],
        ["dan", "dan", "Tweet", "alone", "3"],
        ["dan", "ann", "Followed"],
        ["eve", "eve", "Tweet", "lost", float(LONG_ID)],
    ]
    posts, _, tally = read_posts(saved(tmp_path, workbook(Notes=[["by me"]], Edges=edges)))
    assert {post.id: list(post.participants()) for post in posts} == {
        LONG_ID: ["@bob", "@ann"],
        "2": ["@cat", "@dan"],
        "3": ["@dan"],
    }
    assert posts[0].retweeted_account == "@ann"
    assert counts(tally) == (6, 3, 1, 2)
    assert "'Waves at'" in tally.summary()


def test_any_table_is_read_through_named_columns(tmp_path):
    content = "id;WHO ;Said\n1;Ann;RT @Bob: hi @cat\n2;42;@cat see https://a.org/#b. #Tea mail@b.org\n"
    (retweet, post), _, _ = read_posts(saved(tmp_path, content), {"author": "who", "text": "Said"})
    assert list(retweet.participants()) == ["@ann", "@bob"]
    assert (list(post.participants()), post.hashtags, post.urls) == (
        ["42", "@cat"],
        ("Tea",),
        ("https://a.org/#b",),
    )
    assert post.id not in ("2", retweet.id)  # row numbers would clash with those of another file


def test_made_up_ids_are_repeatable_and_keep_equal_rows_apart(tmp_path):
    path, columns = saved(tmp_path, "a,b\nann,bob\nann,bob\n"), {"author": "a", "retweeted_account": "b"}
    first, again = ([post.id for post in read_posts(path, columns)[0]] for _ in range(2))
    assert first == again
    assert len(set(first)) == 2


def test_a_parquet_table_keeps_its_integers_lists_and_times(tmp_path):
    when = datetime(2024, 2, 1, 13, 30, tzinfo=UTC)
    columns = {"Who": [int(LONG_ID), None], "When": [when, when], "mentions": [["a", "b"], []]}
    pl.DataFrame(columns).write_parquet(tmp_path / "file")
    (post,), _, tally = read_posts(tmp_path / "file", COLUMNS)
    assert (post.author, post.created_at, post.mentions, tally.damaged) == (LONG_ID, when, ("@a", "@b"), 1)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01 13:30"],
        ["2024-02-01T14:30:00+01:00"],
        ["2024/02/01 13:30:00 UTC"],
        ["Thu Feb 01 13:30:00 +0000 2024"],
        ["1 February 2024 1:30 PM"],
        ["1706794200"],
        ["1706794200000"],
        ["45323.5625"],
        ["01.02.2024 13:30"],
        ["01/02/2024 13:30", "13/02/2024 10:00"],
        ["2/1/24 13:30", "2/13/24 10:00"],
    ],
)
def test_a_time_is_read_in_any_usual_spelling(tmp_path, cells):
    posts, _, _ = read_posts(saved(tmp_path, table(*({"Who": "a", "When": cell} for cell in cells))), COLUMNS)
    assert posts[0].created_at == datetime(2024, 2, 1, 13, 30, tzinfo=UTC)


@pytest.mark.parametrize("cell", ["soon", "13:30", "1 Feb 2024 13:30 IST", "1.7E+09"])
def test_a_time_that_cannot_be_read_is_noted(tmp_path, cell):
    (post,), _, tally = read_posts(saved(tmp_path, table({"Who": "a", "When": cell})), COLUMNS)
    assert post.created_at is None
    assert "time cannot be read" in tally.summary()


def test_an_ambiguous_date_is_settled_by_the_id_of_the_post_or_refused(tmp_path):
    row = {"Who": "a", "When": "01/02/2024 13:30"}
    with pytest.raises(InputError, match="01/02/2024 13:30 on line 2"):
        read_posts(saved(tmp_path, table(row)), COLUMNS)
    snowflake = (1706794200_000 - 1288834974657) << 22
    (post,), _, _ = read_posts(saved(tmp_path, table(row | {"id": snowflake})), COLUMNS)
    assert post.created_at.month == 2


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"writer": "Who"}, "roles in a table of posts are id, author"),
        ({"source": "Who"}, "needs source and target"),
        ({"author": "Whom"}, "'Whom'.*Who, When"),
        ({"text": "When"}, "--column author=NAME"),
    ],
)
def test_wrong_columns_are_explained(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_posts(saved(tmp_path, "Who,When\na,b\n"), columns)


@pytest.mark.parametrize("prefix", ["RT @bob: ", " RT @bob: ", "RT @bob "])
def test_a_retweet_loses_its_prefix_and_no_more(tmp_path, prefix):
    path = saved(tmp_path, f'Who,text\nann,"{prefix}News: ask @cat"\n')
    (post,), _, _ = read_posts(path, {"author": "Who"})
    assert (post.text, post.retweeted_account, post.mentions) == ("News: ask @cat", "@bob", ())
