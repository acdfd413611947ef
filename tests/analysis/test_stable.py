from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from benchmarks.shapes import SHAPES, STRUCTURELESS, beside_a_clique, blocks
from flockmap.analysis import Graph, detect, threads
from flockmap.analysis.agreement import ari
from flockmap.analysis.methods import stable_scales
from flockmap.analysis.methods.stable_evidence import evidence
from flockmap.analysis.methods.stable_groups import fold_small, merge_down
from flockmap.domain.errors import InputError
from tests.support.graphs import clique_arcs, planted, small_graphs, star_arcs


@pytest.mark.parametrize("shape", SHAPES)
def test_simulated_groups_of_any_shape_are_found_and_fragments_left_out(shape):
    graph, truth = SHAPES[shape](1)
    found = detect(graph, "stable")
    assert found.details["is_stable"]
    assert ari(found.labels[truth >= 0], truth[truth >= 0]) > 0.85
    assert np.all(found.labels[truth < 0] == -1)


@pytest.mark.parametrize("shape", STRUCTURELESS)
def test_a_random_graph_has_no_stable_scale(shape):
    found = detect(STRUCTURELESS[shape](1).graph, "stable")
    assert (found.details["is_stable"], found.details["resolution"]) == (False, 1)
    assert "resolution 1 was used" in found.details["note"]
    assert found.confidence[found.labels >= 0].mean() < 0.6


def test_a_few_very_heavy_links_are_no_evidence_of_groups():
    graph = blocks([3000], 4, 1, tail=2.1).graph
    weights = np.floor(1 + np.random.default_rng(0).pareto(1, graph.n_edges))
    weighted = Graph.from_numbered(graph.ids, graph.sources, graph.targets, weights)
    assert not detect(weighted, "stable").details["is_stable"]


def test_groups_that_show_only_in_the_weights_are_found():
    pairs = np.array(list(combinations(range(90), 2)))
    graph = Graph.from_arcs(pairs, np.where(pairs[:, 0] // 30 == pairs[:, 1] // 30, 5, 1)).soft()
    found = detect(graph, "stable")
    assert (found.details["is_stable"], ari(found.labels, graph.ids // 30)) == (True, 1)


def test_sparse_groups_beside_a_dense_one_are_not_lumped_into_a_camp():
    sizes = [150, 100, 100, 100, 100]
    chances = np.full((5, 5), 0.003)
    np.fill_diagonal(chances, [0.9, 0.1, 0.1, 0.1, 0.1])
    graph = Graph.from_arcs(list(nx.stochastic_block_model(sizes, chances.tolist(), seed=1).edges)).soft()
    assert ari(detect(graph, "stable").labels, np.repeat(np.arange(5), sizes)[graph.ids]) > 0.98


def test_the_parts_of_a_lump_are_reported_and_can_be_asked_for():
    graph, truth = SHAPES["8 small groups beside a very dense one"](0)
    found = detect(graph, "stable")
    assert (found.n_communities, found.details["groups"], found.details["lumps_opened"]) == (9, 9, 1)
    assert found.confidence.mean() > 0.95
    assert ari(detect(graph, "stable", groups=9).labels, truth) > 0.98
    fewer = detect(graph, "stable", groups=5)
    assert (fewer.n_communities, fewer.sizes[0], fewer.details["is_stable"]) == (5, 300, False)


def test_a_camp_with_faint_parts_is_not_split_for_being_the_smaller():
    graph, truth = blocks([2000, 800], 20, 0.05, tail=2.5, parts=4, in_part=0.45)
    found = detect(graph, "stable")
    assert (found.n_communities, found.details["lumps_opened"]) == (2, 0)
    assert ari(found.labels, truth) > 0.98


def test_faint_groups_beside_a_far_denser_one_are_given_apart():
    graph, truth = beside_a_clique(blocks([300] * 10, 10, 0.6), 300)
    assert ari(detect(graph, "stable").labels, truth) > 0.9


def with_long_tailed_weights(graph):
    counts = np.floor(1 + np.random.default_rng(0).pareto(1.1, graph.n_edges))
    return Graph.from_arcs(np.column_stack([graph.sources, graph.targets]), counts)


def test_the_heaviest_links_of_a_dense_random_graph_are_no_evidence_of_groups():
    graph, _ = blocks([2000], 15, 1)
    assert not detect(with_long_tailed_weights(graph), "stable").details["is_stable"]


def test_camps_are_not_cut_up_along_their_heaviest_links():
    graph, truth = blocks([4500, 500], 6, 0.1, tail=2.3)
    assert ari(detect(with_long_tailed_weights(graph), "stable").labels, truth) > 0.8


def test_a_random_crowd_beside_a_dense_group_stays_whole():
    graph, truth = beside_a_clique(blocks([600], 4, 1), 200)
    assert ari(detect(graph, "stable").labels, truth) > 0.98


def test_the_karate_club_has_its_two_factions_where_leiden_finds_four():
    graph = Graph.from_networkx(nx.karate_club_graph())
    assert (detect(graph, "stable").n_communities, detect(graph, "leiden").n_communities) == (2, 4)


@pytest.mark.parametrize("arcs", [[(0, 1)], star_arcs(30), clique_arcs(1, 10)], ids=["arc", "star", "clique"])
def test_a_graph_with_nothing_to_divide_is_one_group(arcs):
    graph = Graph.from_arcs(arcs)
    found = detect(graph, "stable")
    assert found.sizes.tolist() == [graph.n_nodes]
    assert "one group" in found.details["note"]


@pytest.fixture(scope="module")
def nested():
    """Two camps of four parts each."""
    return blocks([800, 800], 14, 0.04, parts=4, in_part=0.6)


def test_both_levels_of_nested_groups_are_reported(nested):
    details = detect(nested.graph, "stable").details
    assert {2, 8} <= {scale["groups"] for scale in [details, *details["scales"]]}


@pytest.mark.parametrize("groups", [1, 2, 3, 8, 12])
def test_the_number_of_groups_can_be_asked_for(nested, groups):
    found = detect(nested.graph, "stable", groups=groups)
    assert found.n_communities == groups
    if groups == 2:
        assert ari(found.labels, nested.groups) > 0.98
    if groups in (2, 8):
        assert found.details["is_stable"]


@pytest.mark.parametrize(("groups", "message"), [(0, "at least 1"), (50, "Ask for at most")])
def test_an_impossible_number_of_groups_is_refused(groups, message):
    with pytest.raises(InputError, match=message):
        detect(Graph.from_arcs(clique_arcs(2, 5)), "stable", groups=groups)


def test_an_account_torn_between_two_camps_has_a_low_confidence():
    torn = [
        (account, camp + account % 9 + step)
        for account in range(40, 50)
        for camp in (0, 20)
        for step in (0, 9)
    ]
    confidence = detect(Graph.from_arcs(clique_arcs(2, 20) + torn), "stable").confidence
    assert np.all(confidence[:40] == 1)
    assert confidence[40:].mean() < 0.8


def test_the_result_does_not_depend_on_the_number_of_threads(monkeypatch):
    graph, _ = planted(inside=0.15, between=0.03)
    monkeypatch.setattr(stable_scales, "LINKS_FOR_THREADS", 0)
    results = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        found = detect(graph, "stable", 5)
        results.append((found.labels.tolist(), found.confidence.tolist(), found.details))
    assert results[0] == results[1]


@given(small_graphs())
def test_any_small_graph_gets_groups_a_confidence_and_a_note(graph):
    found = detect(graph, "stable")
    assert found.n_communities >= 1
    assert np.all((found.confidence >= 0) & (found.confidence <= 1))
    assert found.details["note"].endswith(".")
    assert detect(graph, "stable", groups=1).n_communities == 1


def test_two_closed_halves_save_one_bit_a_link_and_cost_one_an_account():
    halves = np.array([0.5, 0.5])
    assert evidence(halves, halves**2, np.array([10.0, 10.0]), 3) == pytest.approx((2, 2, 1))
    assert evidence(halves**2, halves**2, np.array([10.0, 10.0]), 3) == pytest.approx((-1, -1, 1))


def test_a_small_group_stays_only_if_it_is_close_knit():
    small_star = [(leaf, 2000) for leaf in range(2001, 2006)]
    clique = list(combinations(range(3000, 3006), 2))
    graph = Graph.from_arcs(star_arcs(999) + small_star + clique)
    folded = fold_small(graph, np.maximum(graph.ids // 1000 - 1, 0).astype(np.int32))
    assert folded.tolist() == [0] * 1000 + [-1] * 6 + [2] * 6


def test_a_surplus_group_joins_the_one_it_is_most_tied_to():
    graph = Graph.from_arcs([*clique_arcs(2, 5), (10, 11), (11, 12), (10, 0), (11, 5), (12, 6)])
    assert merge_down(graph, (graph.ids // 5).astype(np.int32), 2).tolist() == [0] * 5 + [1] * 8


@pytest.mark.parametrize("links", ["directed", "soft"])
def test_real_labels_are_recovered(real_data, links):
    from benchmarks.camps import LABELLED, label_agreement

    assert np.mean([label_agreement(name, links, "stable") for name in LABELLED]) >= 0.82


def test_a_real_political_debate_has_two_camps_and_a_news_event_has_none(real_data):
    from benchmarks.graphs import real_graph

    debate = detect(real_graph("conover-retweets", weighted=True), "stable")
    assert debate.sizes[:2].sum() >= 0.8 * len(debate.ids)
    news = detect(real_graph("higgs-first-40k", weighted=True), "stable")
    assert (news.details["is_stable"], news.details["resolution"]) == (False, 1)
