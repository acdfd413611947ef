import json
import random

import pytest

from flockmap.domain.records import Account
from flockmap.study import analyze_file, write_report
from flockmap.study.erasing import erase
from flockmap.study.profiles import community_profiles
from flockmap.study.requests import make_request
from flockmap.study.stored import runs as stored_runs
from tests.support.camps import accounts_of, camp, people, post, retweet, saved, stored
from tests.support.publishing import everything_in

BRIDGE, FERRY = people("b", 14), people("f", 12)


def debate():
    return [
        *camp(BRIDGE, "crossing concrete #Bridge #Vote", urls=("https://www.span.example/a",)),
        *camp(FERRY, "crossing barca #Ferry #Vote", lang="es"),
    ]


def profiles_of(folder, posts, accounts=None, **options):
    options = {"method": "leiden", "resolution": 0.2} | options
    return community_profiles(analyze_file(saved(folder, posts, accounts), **options))


def terms(profile, kind):
    return [term["term"] for term in profile[kind]]


def test_each_camp_gets_its_own_terms_and_not_the_shared_ones(tmp_path):
    bridge, ferry = profiles_of(tmp_path, [*debate(), post("b0", "#BRIDGE")])
    kinds = ("hashtags", "words", "domains")
    assert [terms(bridge, kind) for kind in kinds] == [["Bridge"], ["concrete"], ["span.example"]]
    assert [terms(ferry, kind) for kind in kinds] == [["Ferry"], ["barca"], []]
    assert (bridge["name"], ferry["name"]) == ("#Bridge", "#Ferry")
    assert bridge["hashtags"][0].items() >= {"accounts": 14, "share": 1, "share_elsewhere": 0}.items()
    assert ferry["languages"] == [{"language": "es", "accounts": 12, "share": 1.0}]


def test_one_loud_account_adds_no_terms_and_hides_none(tmp_path):
    rant = [post("b0", f"spam word{number} #Spam #Ferry") for number in range(500)]
    bridge, ferry = profiles_of(tmp_path, debate() + rant)
    assert (terms(bridge, "hashtags"), terms(bridge, "words")) == (["Bridge"], ["concrete"])
    assert terms(ferry, "hashtags") == ["Ferry"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_viral_post_does_not_lead(tmp_path, by_hand):
    viral = post("b0", "kitten video #Kitten")
    copies = [
        post(fan, f"{number} RT @user_b0: {viral.text} {number}", mentions=("b0",))
        if by_hand
        else retweet(fan, viral)
        for number, fan in enumerate(people("fan", 300))
    ]
    # Enough others that the fans are not simply most of the discussion.
    others = [post(one, f"crossing {one} #Vote", mentions=("f0",)) for one in people("other", 290)]
    bridge = profiles_of(tmp_path, [*debate(), viral, *copies, *others])[0]
    assert [(tag["term"], tag["broad"]) for tag in bridge["hashtags"]] == [
        ("Bridge", True),
        ("Kitten", False),
    ]
    assert (bridge["hashtags"][1]["accounts"], bridge["hashtags"][1]["authors"]) == (301, 1)
    assert (terms(bridge, "words"), bridge["name"]) == (["concrete"], "#Bridge")


def test_an_echo_does_not_make_the_words_of_one_post_shareable(tmp_path):
    viral = post("b0", "kitten")
    posts = [viral, post("b1", "kitten indeed", mentions=("b0",))]
    posts += [retweet(fan, each) for fan in people("fan", 30) for each in posts]
    posts += [post(one, f"crossing {one}", mentions=("f0",)) for one in people("other", 600)]
    profile = next(each for each in profiles_of(tmp_path, posts) if each["central"][0]["account"] == "b0")
    kitten = next(word for word in profile["words"] if word["term"] == "kitten")
    assert (kitten["broad"], kitten["authors"], kitten["shareable"]) == (True, 2, False)


def test_the_same_words_with_other_links_keep_their_own_sites(tmp_path):
    posts = [
        *camp(BRIDGE, "see", urls=("http://a.example/1",)),
        *camp(FERRY, "see", urls=("http://b.example/1",)),
    ]
    assert [terms(each, "domains") for each in profiles_of(tmp_path, posts)] == [["a.example"], ["b.example"]]


def test_a_name_is_never_a_handle_or_a_rare_term(tmp_path):
    posts = [*camp(BRIDGE, "#MayorAnn"), *camp(people("few", 4), "#Secret")]
    accounts = [*accounts_of(posts), Account(platform="x", id="9", handle="mayorann")]
    many, few = profiles_of(tmp_path, posts, accounts)
    assert (many["name"], few["name"]) == ("Community 0", "Community 1")
    assert [(tag["term"], tag["shareable"]) for each in (many, few) for tag in each["hashtags"]] == [
        ("MayorAnn", False),
        ("Secret", False),
    ]


def test_an_audience_is_named_after_its_account_only_for_the_researcher(store, tmp_path):
    news, other = post("hub", "kitten"), post("rival", "puppy")
    posts = [news, other, *camp(FERRY, "#Ferry"), *(retweet(fan, news) for fan in people("fan", 40))]
    topic = stored(store, posts + [retweet(fan, other) for fan in people("few", 9)])
    result = topic.analyze("leiden")
    assert topic.communities()["name"].to_list() == ["Audience of @user_hub", "#Ferry", "Community 2"]
    write_report(result, tmp_path / "out.html", quick=True)
    assert "One account's audience" in everything_in(tmp_path / "out.html")
    assert "user_hub" not in everything_in(tmp_path / "out.html")
    # A comparison's run has no profiles, so a name that it inherited would outlast an erasure.
    topic.run(make_request("louvain"), trigger="comparison")
    assert store.db.communities.count_documents({"name": "Audience of @user_hub"}) == 1
    erase(store.db, "x", "hub")
    assert "user_hub" not in str(list(store.db.communities.find()))


def test_roles_central_accounts_and_flow(tmp_path):
    news = post("hub", "news", mentions=("absent",))
    posts = [news, *(retweet(fan, news) for fan in ("r1", "r2", "both")), post("both", "mine")]
    posts += [post("r1", "again", replied_account="r2") for _ in range(5)]
    posts += [post("r2", "no", quoted_account="f0"), *camp(FERRY, "boat")]
    profile = profiles_of(tmp_path, posts, resolution=1)[1]
    assert profile["roles"] == {"authors": 1, "reactors": 2, "both": 1, "silent": 1}
    assert profile["central"][:2] == [
        {"account": "hub", "handle": "user_hub", "linked_by": 3},
        {"account": "r2", "handle": "user_r2", "linked_by": 1},
    ]
    to_ferry = {"community": 0, "weight": 1, "share": 0.1}
    assert profile["flow"] == {"weight": 10, "inside": 0.9, "unassigned": 0, "to": [to_ferry]}


def test_only_the_posts_of_the_period_count(tmp_path):
    posts = debate() + camp(BRIDGE, "#Won", day=5) + camp(FERRY, "#Lost", day=5)
    assert [each["name"] for each in profiles_of(tmp_path, posts, since="2026-03-03")] == ["#Won", "#Lost"]
    assert [each["name"] for each in profiles_of(tmp_path, posts, until="2026-03-03")] == [
        "#Bridge",
        "#Ferry",
    ]


def test_the_order_of_the_posts_changes_nothing(tmp_path):
    posts = debate()
    posts += [retweet(one, original) for one in BRIDGE[:5] for original in posts[5:9]]
    assert profiles_of(tmp_path, posts) == profiles_of(tmp_path, random.Random(0).sample(posts, len(posts)))


def test_posts_without_text_or_language_and_overlapping_communities(tmp_path):
    posts = [post(each.author, mentions=each.mentions, lang=None) for each in debate()]
    profiles = community_profiles(analyze_file(saved(tmp_path, posts), "slpa-overlap"))
    assert [(each["posts"], each["words"], each["languages"]) for each in profiles] == [
        (14, [], []),
        (12, [], []),
    ]


def test_an_edge_list_has_central_accounts_and_flow_only(cli, tmp_path):
    (tmp_path / "arcs.csv").write_text("source,target\na,hub\nb,hub\nc,hub\nx,y\ny,z\nz,x\n")
    first = cli.json("communities", "arcs.csv", "--method", "leiden")["communities"][0]
    assert first["central"] == [{"account": "hub", "handle": None, "linked_by": 3}]
    assert (first["posts"], first["roles"], first["hashtags"], first["flow"]["inside"]) == (None, None, [], 1)


def test_the_command_says_if_the_division_is_unstable_and_rounds_no_share_away(cli, tmp_path):
    (tmp_path / "star.csv").write_text("source,target\n" + "".join(f"fan{n},hub\n" for n in range(299)))
    shown = cli("communities", "star.csv").stdout
    assert "No division is stable" in shown
    assert ">99% of the members link to hub" in shown


def test_a_topic_stores_the_profiles_that_its_file_has(store, tmp_path):
    posts = debate()
    result = stored(store, posts).analyze("leiden")
    documents = list(store.db.communities.find({"run_id": result.summary["run_id"]}).sort("index"))
    assert [terms(each["profile"], "hashtags") for each in documents] == [["Bridge"], ["Ferry"]]
    assert result.communities()["name"].to_list() == ["#Bridge", "#Ferry"]
    assert json.loads(json.dumps(community_profiles(result))) == profiles_of(tmp_path, posts)


def test_a_large_topic_is_profiled_once_on_request(store, monkeypatch):
    monkeypatch.setattr(stored_runs, "FEW_POSTS", 10)
    topic = stored(store, debate())
    topic.analyze("leiden")
    assert topic.communities()["name"].to_list() == ["Community 0", "Community 1"]
    first = community_profiles(topic.result())
    assert topic.communities()["name"].to_list() == ["#Bridge", "#Ferry"]
    store.db.posts.delete_many({})
    assert community_profiles(topic.result()) == first


def test_the_audiences_of_news_outlets_are_recognised(real_data):
    profiles = community_profiles(analyze_file(real_data / "posts" / "charliehebdo.jsonl.gz", "leiden"))
    sites = {each["central"][0]["handle"]: terms(each, "domains")[:1] for each in profiles}
    assert sites.items() >= {"RT_com": ["rt.com"], "WSJ": ["wsj.com"], "AP": ["apne.ws"]}.items()
