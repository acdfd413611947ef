import pytest

from flockmap.domain.errors import InputError
from flockmap.reports.captions import legend_rows
from flockmap.reports.palette import PALETTE, TINTS
from flockmap.storage.runs import prune
from flockmap.study.erasing import erase
from flockmap.study.mapping import scene_of
from flockmap.study.naming import rename_community
from flockmap.study.profiles import community_profiles
from flockmap.study.requests import make_request
from tests.support.camps import camp, people, post, stored

BRIDGE, FERRY = people("b", 14), people("f", 12)
BLUE, ORANGE, GREEN = PALETTE[:3]


@pytest.fixture
def topic(store):
    topic = stored(store, camp(BRIDGE, "#Bridge") + camp(FERRY, "#Ferry"))
    topic.analyze("leiden")
    return topic


def rename(topic, index, name):
    return rename_community(topic.db, topic.find_run()["_id"], index, name)


def looks(topic, method="leiden", **options):
    returned = topic.analyze(method, **options).communities().select("name", "colour").rows()
    assert topic.communities().select("name", "colour").rows() == returned
    return returned


def test_names_and_colours_follow_the_accounts_when_the_numbers_change(store, topic):
    rename(topic, 1, "Boat people")
    stored(store, camp(FERRY + people("new", 10), "#Ferry #Ahoy"))
    assert looks(topic) == [("Boat people", ORANGE), ("#Bridge", BLUE)]
    assert looks(topic, "louvain", links="hard", relation="mentions") == [
        ("Boat people", ORANGE),
        ("#Bridge", BLUE),
    ]


def test_a_suggestion_stays_while_its_terms_hold_and_no_longer(store, topic):
    stored(store, camp(BRIDGE, "#Arch", day=5) + camp(FERRY, "#Ferry #Ahoy", day=5))
    assert looks(topic) == [("#Bridge", BLUE), ("#Ferry", ORANGE)]
    assert looks(topic, since="2026-03-03") == [("#Arch", BLUE), ("#Ferry", ORANGE)]


def test_the_larger_part_of_a_split_keeps_the_name(store, topic):
    rename(topic, 0, "Builders")
    stored(store, camp(BRIDGE[:9], "a", day=5) + camp(BRIDGE[9:], "b", day=5) + camp(FERRY, "#Ferry", day=5))
    assert looks(topic, since="2026-03-03") == [
        ("#Ferry", ORANGE),
        ("Builders", BLUE),
        ("Community 2", GREEN),
    ]


def test_a_merger_takes_neither_name_and_both_return_after_it(store, topic):
    rename(topic, 0, "Builders")
    rename(topic, 1, "Sailors")
    stored(store, camp(BRIDGE + FERRY, "peace", day=5))
    assert looks(topic, since="2026-03-03") == [("Community 0", BLUE)]
    assert [name for name, _ in looks(topic, "louvain", until="2026-03-03")] == ["Builders", "Sailors"]


def test_the_latest_choice_wins_even_if_it_is_to_have_no_name(topic):
    rename(topic, 0, "First")
    topic.analyze("louvain")
    rename(topic, 0, "Second")
    assert looks(topic)[0][0] == "Second"
    assert rename(topic, 0, None).items() >= {"name": "#Bridge", "name_source": "suggested"}.items()
    assert looks(topic, "louvain")[0][0] == "#Bridge"


def test_a_sub_group_does_not_take_the_name_of_its_camp(topic):
    rename(topic, 0, "Builders")
    assert "Builders" not in dict(looks(topic, within=0))


def test_mid_sized_communities_keep_their_tints_and_share_a_line_of_the_figure(store):
    camps = [camp(people(f"c{number}x", 20 - number), "hello") for number in range(14)]
    topic = stored(store, [each for posts in camps for each in posts])
    assert [colour for _, colour in looks(topic)] == [*PALETTE, *TINTS[:4]]
    stored(store, camp(people("c13x", 7) + people("new", 4), "hello"))
    assert [colour for _, colour in looks(topic)][9:] == [PALETTE[9], TINTS[3], *TINTS[:3]]
    result = topic.result()
    rows = legend_rows(scene_of(result, community_profiles(result), 10), short=True)
    assert [(row.name, row.size) for row in rows[10:]] == [("10 to 13", 11 + 10 + 9 + 8)]


def test_names_stay_within_their_topic(store, topic):
    rename(topic, 0, "Builders")
    other = stored(store, [*camp(BRIDGE, "#Bridge"), *camp(FERRY, "#Ferry"), post("b0")], "other")
    assert looks(other)[0][0] == "#Bridge"


def test_a_name_outlasts_an_erasure_and_the_erased_account_leaves_the_profile(topic):
    former = rename(topic, 1, "Sailors")["run_id"]
    erase(topic.db, "x", "f0")
    ferry = topic.profiles(former)[1]
    assert (ferry["name"], ferry["colour"], ferry["size"]) == ("Sailors", ORANGE, 11)
    assert "f0" not in str(list(topic.db.communities.find({}, {"_id": 0, "profile": 1})))


def test_a_scheduled_run_with_a_name_is_not_pruned(topic):
    runs = [topic.run(make_request("louvain"), trigger="schedule").summary["run_id"] for _ in range(5)]
    rename_community(topic.db, runs[0], 0, "Builders")
    prune(topic.db, topic.name)
    assert set(topic.db.runs.distinct("_id", {"trigger": "schedule"})) == {runs[0], *runs[2:]}


@pytest.mark.parametrize(
    ("index", "name", "message"),
    [
        (2, "A", "no community 2"),
        (-1, "A", "no community -1"),
        (0, "a" * 81, "81"),
        (0, "\x1b[2J", "control"),
    ],
)
def test_bad_renames_are_refused(topic, index, name, message):
    with pytest.raises(InputError, match=message):
        rename(topic, index, name)
    assert topic.communities()["name"].to_list() == ["#Bridge", "#Ferry"]


def test_renaming_from_the_command_line(topic, cli):
    name = "$size [bold]Sí[/bold]"
    assert "12 accounts" in cli("rename", "town", 1, name).stdout
    shown = cli("communities", "town").stdout
    assert f"1: {name} (12 accounts)" in shown
    assert "#Ferry (12)" in shown
    assert "@user_f0 (11)" in shown
    assert "--reset" in cli("rename", "town", 1, code=2).stderr
