"""Files that could be misread without a sign: each gives the clean result, or says what is in doubt."""

import pytest

from flockmap.domain.errors import InputError
from flockmap.sources.files import open_file
from flockmap.sources.labels import read_labels
from tests.support.archives import counts, json_lines, read_posts, saved

RING = "".join(f"user{n},user{(n + 1) % 12}\n" for n in range(12))
ROUNDED = ("1231600412345670000", "1498765432109870000")


def arcs_in(folder, content):
    file = open_file(saved(folder, content))
    return file.frame().rows(), file.tally


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,1,5\n", "Line 1 .* ends in 1,5"),
        ("a,b,2\nb,c,0,25\n", "Line 2 .* ends in 0,25"),
        ("a,b,2\nb,c,1\nc,a,1\na,c,1,5\nc,b,2,5\n", "Line 4 .* ends in 1,5"),
        ("source,target,weight,kind\na,b,1,5,x\nb,c,1,250,x\n", "1,250 on line 3"),
        ("Retweets,2024\nann,bob\nbob,cat\n", "Line 1 .* could be a title"),
        ("Retuits,2024\nann,bob\nbob,cat\n", "Line 1 .* could be a title"),
        ("Retuits,2024\n1,2\n2,2024\n", "Line 1 .* could be a title"),
        ("Made,today\nRetuits,2024\n1,2\n2,3\n", "Line 2 .* could be a title"),
        ("Retweets,May\nann,bob\n", "Line 1 .* could be a title"),
        ("Retuits,mayo\nann,bob,1\nbob,cat,2\n", "Line 1 .* could be a title"),
        ("Retuits,mayo,2024\n" + RING.replace("\n", ",1\n"), "Line 1 .* could be a title"),
        ("Quelle,Ziel\n" + RING, "Line 1 .* could be a title"),
        ("1,100001,100002\n2,100002,100003\n", "More than two columns"),
        ("post,who,whom\n900001,100001,100002\n900002,100002,100003\n", "More than two columns"),
    ],
)
def test_an_edge_list_that_could_be_read_in_two_ways_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        arcs_in(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("source,target\nRetweets,2024\nann,bob\n", ("Retweets", "2024")),
        ("Retweets,2024\nsource,target\nann,bob\n", ("ann", "bob")),
        ("ann,2024\n" + "1,2\n" * 600 + "2,@Ann\n", ("ann", "2024")),
        ("ann,bob\ncat,dan\n" + RING, ("ann", "bob")),
        ("@ann,@bob\n" + RING, ("@ann", "@bob")),
        ("did:plc:a,did:plc:b\n" + RING, ("did:plc:a", "did:plc:b")),
        ("ann.bsky.social,bob.bsky.social\n" + RING, ("ann.bsky.social", "bob.bsky.social")),
        ("user100,user101\n" + RING, ("user100", "user101")),
        ("ann,ann\n" + RING, ("ann", "ann")),
        ("ann,bob,2\n" + RING.replace("\n", ",1\n"), ("ann", "bob", 2)),
        ("# from NumPy\n4.000 1000.000 0.500\n0.000 4.000 1.000\n", ("4", "1000", 0.5)),
        ("a,b,1,1341100972\n", ("a", "b", 1)),
        ("fan,idol,weight,week\na,b,1,5\n", ("a", "b", 1)),
        ("a;b;1,5\n", ("a", "b", 1.5)),
        ("source,target,weight,other\na,b,1,5\n", ("a", "b", 1)),
        ("source;target\n4.412;98\xa0811\n", ("4412", "98811")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_the_file_settles_is_read(tmp_path, content, first):
    assert arcs_in(tmp_path, content)[0][0] == first


@pytest.mark.parametrize("rows", [0, 5000])
def test_an_edge_list_that_is_not_utf8_is_refused_with_its_line(tmp_path, rows):
    content = "source,target\r\n" + "ann,bob\r\n" * rows + "José,ann\r\nbob,Zoë\r\n"
    with pytest.raises(InputError, match=f"Line {rows + 2} .*CSV UTF-8"):
        arcs_in(tmp_path, content.encode("cp1252"))


def test_one_row_that_is_not_utf8_is_damage_and_other_columns_do_not_matter(tmp_path):
    arcs, tally = arcs_in(tmp_path, b"source,target,note\nann,bob,caf\xe9\n\xff\xfe,ann,\nbob,cy,na\xefve\n")
    assert (arcs, counts(tally)) == ([("ann", "bob"), ("bob", "cy")], (3, 2, 1, 0))


@pytest.mark.parametrize("rows", ["1,NA\n2,NA\n", "1,#N/A\n#N/A,2\n", "1,n/a\n4.000,2\n"])
def test_a_mark_for_a_missing_account_is_no_account(tmp_path, rows):
    arcs, tally = arcs_in(tmp_path, f"source,target\n1,2\n{rows}")
    assert (arcs, counts(tally)) == ([("1", "2")], (3, 1, 2, 0))


@pytest.mark.parametrize(
    "ids",
    [ROUNDED, ("1231600412345678300", "1498765432109876500", "1311111111111111200", "1411111111111111200")],
)
def test_long_ids_that_all_end_in_zeros_are_ruined(tmp_path, ids):
    arcs, tally = arcs_in(tmp_path, "source,target\n1,2\n" + "".join(f"{each},1\n" for each in ids))
    assert (arcs, tally.damaged) == ([("1", "2")], len(ids))
    assert "lost its digits" in tally.summary()


def test_ids_that_end_in_zeros_beside_a_sound_one_are_sound(tmp_path):
    ids = (*ROUNDED, "1231600412345678901")
    assert arcs_in(tmp_path, "".join(f"{each},1\n" for each in ids))[0] == [(each, "1") for each in ids]


def test_a_handle_stands_in_for_a_rounded_id_in_labels_and_posts(tmp_path):
    rows = "{},ann,left\n{},bob,right\n".format(*ROUNDED)
    assert read_labels(saved(tmp_path, "user_id,handle,label\n" + rows)) == {"ann": "left", "bob": "right"}
    path = saved(tmp_path, "author,author_handle,said\n" + rows)
    assert [post.author for post in read_posts(path, {"text": "said"})[0]] == ["@ann", "@bob"]


@pytest.mark.parametrize("ruined", [{"id_str": "1.2316E+18"}, {"id": 1.2316e18}])
def test_ruined_ids_in_json_are_never_merged(tmp_path, ruined):
    content = json_lines(
        {"id_str": "1", "text": "", "user": ruined | {"screen_name": "Ann"}},
        {"id_str": "2", "text": "", "user": ruined},
        {"text": "", "user": {"id_str": "5"}} | ruined,
    )
    posts, _, tally = read_posts(saved(tmp_path, content))
    assert [post.author for post in posts] == ["@ann"]
    assert [(reason.lines, "lost its digits" in reason.text) for reason in tally.reasons] == [([2, 3], True)]


def test_an_edge_list_that_has_lost_one_end_is_refused(tmp_path):
    with pytest.raises(InputError, match="name source and target"):
        arcs_in(tmp_path, "target,weight\nbob,2\nann,3\nann,1\n")
