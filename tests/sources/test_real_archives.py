"""The readers on public files written by the tools themselves."""

import csv

import pytest

from flockmap.domain.errors import InputError
from flockmap.sources.files import open_file
from tests.support.archives import counts, read_posts


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("formats/twarc2/brexit.jsonl", (100, 100, 0, 0)),
        ("formats/twarc2/flat.jsonl", (100, 100, 0, 0)),
        ("formats/twarc2/withheld.jsonl", (215, 215, 0, 0)),
        ("formats/twarc2/streaming_output_with_error.jsonl", (8, 7, 1, 0)),
        ("formats/twitwi/tweet-export.csv", (4, 4, 0, 0)),
        ("formats/twitwi/bluesky-posts-export.csv", (157, 123, 0, 34)),
        ("formats/zeeschuimer/x-2026-01.ndjson", (77, 68, 0, 9)),
        ("formats/nodexl/workbook.xlsx", (423, 314, 0, 109)),
        ("formats/nodexl/edges-sheet.csv", (150, 100, 0, 50)),
        ("api/bluesky/jetstream-v1.jsonl", (152, 32, 0, 120)),
    ],
)
def test_every_record_is_accounted_for(real_data, name, expected):
    assert counts(read_posts(real_data / name)[2]) == expected


@pytest.mark.parametrize("name", ["users.jsonl", "counts.jsonl", "empty.json"])
def test_files_with_no_posts_are_refused(real_data, name):
    with pytest.raises(InputError, match=r"no usable posts|is empty"):
        read_posts(real_data / "formats/twarc2" / name)


def test_two_versions_of_a_post_have_one_id(real_data):
    (after,), (before,) = (
        read_posts(real_data / f"formats/twarc2/{n}.jsonl")[0] for n in ("edited", "edited_before")
    )
    assert (before.id, before.edits, after.edits) == (after.id, 0, 1)


@pytest.mark.parametrize(
    ("original", "converted", "rejected"),
    [
        ("formats/twarc-csv/same-posts.jsonl", "formats/twarc-csv/tweets.csv", 0),
        ("posts/ferguson.jsonl.gz", "formats/twitwi/ferguson.csv.gz", 111),
    ],
)
def test_the_same_posts_in_two_formats_have_the_same_targets(real_data, original, converted, rejected):
    _, ids, _ = read_posts(real_data / original)

    def targets(name):
        return {
            post.id: (
                (
                    post.author,
                    post.created_at,
                    post.retweeted_account,
                    post.quoted_account,
                    post.replied_account,
                ),
                {ids.get(key, key) for key in post.mentions},
            )
            for post in read_posts(real_data / name)[0]
        }

    first, second = targets(original), targets(converted)
    assert len(first) - len(second) == rejected
    assert second == {key: first[key] for key in second}


def test_gml_with_repeated_edges_has_the_arcs_of_its_edge_list(real_data):
    arcs = open_file(real_data / "formats/graphs/polblogs.gml").frame().rows()
    with (real_data / "graphs/polblogs.csv").open() as stream:
        expected = {(row["source"], row["target"]) for row in csv.DictReader(stream)}
    assert set(arcs) == expected
    assert len(arcs) > len(expected)
