import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import graphs as large_graphs
from flockmap.analysis import Graph, detect, threads
from flockmap.analysis.agreement import ari, overlapping_nmi
from flockmap.analysis.methods.oslom import tester
from flockmap.analysis.methods.oslom.border import open_group
from flockmap.analysis.methods.oslom.covers import contracted
from flockmap.analysis.methods.oslom.network import capped, from_graph, new_tally
from flockmap.analysis.methods.oslom.ordering import select, sort_by_score
from flockmap.analysis.methods.oslom.pooling import pooled
from flockmap.analysis.methods.oslom.ranks import set_bar, significant_ranks
from flockmap.analysis.methods.oslom.scores import middle_score
from flockmap.analysis.methods.oslom.tails import FLOOR, combined, gamma_tail, link_tail
from flockmap.analysis.randomness import random_state
from flockmap.domain.errors import InputError
from tests.support.graphs import (
    EXAMPLE_ARCS,
    VIEWS,
    as_memberships,
    clique_arcs,
    original_oslom_covers,
    planted,
    planted_arcs,
    small_graphs,
    viewed,
)


def nodes(*ranges):
    return np.concatenate(ranges).astype(np.int32)


def new_tester(graph):
    return tester.Tester(from_graph(graph), 0.1, 0.5, random_state(0), new_tally(graph.n_nodes), False)


def score(graph, group, node):
    network, tally = from_graph(graph), new_tally(graph.n_nodes)
    open_group(network, nodes(group), True, tally)
    ties = tally.ties[tally.slots[node]]
    return middle_score(network.null, tally.totals[0], network.degrees[node], ties, FLOOR)


def middle(population, marked, draws, hits):
    links = stats.hypergeom(population, marked, draws)
    return links.sf(hits) + links.pmf(hits) / 2


def fisher(*scores):
    return stats.combine_pvalues(scores).pvalue


@pytest.mark.parametrize(
    "case", [(100, 10, 5, 3), (100, 10, 5, 0), (50, 45, 20, 15), (10**6, 3000, 800, 30), (9000, 800, 300, 20)]
)
def test_link_tails_are_hypergeometric(case):
    links = stats.hypergeom(*case[:3])
    expected = links.sf(case[3]), links.pmf(case[3])
    assert link_tail(*map(float, case), False) == pytest.approx(expected, rel=1e-6, abs=0)


def test_an_undirected_hub_cannot_link_to_itself():
    # Population 40, 8 marked, 10 draws, so (40 - 20 - 8) / 2 = 6 spare pairs.
    ways = [1 / 2**x / math.prod(map(math.factorial, (x, 10 - x, 8 - x, x + 6))) for x in range(9)]
    expected = sum(ways[5:]) / sum(ways), ways[4] / sum(ways)
    assert link_tail(40.0, 8.0, 10.0, 4.0, True) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "total"), [(1, 0.5), (3, 0.5), (3, 30.0), (200, 180.0), (200, 300.0)])
def test_weight_scores_are_gamma_tails(count, total):
    assert gamma_tail(float(count), total) == pytest.approx(stats.gamma.sf(total, count), rel=1e-6, abs=0)


def test_scores_combine_by_fishers_method():
    assert combined(0.01 * 0.3 * 0.5, 3) == pytest.approx(fisher(0.01, 0.3, 0.5))


def test_a_node_scores_the_same_from_inside_a_group_as_from_outside():
    # {4, 5, 6} sends 4 arcs and receives 5, of which 3 are internal. Node 2 sends 2 and receives 2.
    graph, expected = Graph.from_arcs(EXAMPLE_ARCS), fisher(middle(7, 2, 2, 1), middle(6, 1, 2, 1))
    assert score(graph, [4, 5, 6], 2) == pytest.approx(expected)
    assert score(graph, [2, 4, 5, 6], 2) == pytest.approx(expected)


def test_an_undirected_score_draws_from_the_stubs_outside_the_group():
    # Ten links. {4, 5, 6} has the degree sum 9, with 3 on its boundary, and node 3 has degree 2.
    assert score(Graph.from_arcs(EXAMPLE_ARCS).soft(), [4, 5, 6], 3) == pytest.approx(middle(11, 3, 2, 1))


@given(st.integers(200, 5000), st.integers(0, 999))
def test_the_first_significant_rank_is_admitted(contenders, seed):
    random = np.random.default_rng(seed)
    scores = np.sort(random.uniform(0, random.uniform(5, 40) / contenders, 20))
    omegas = stats.binom.sf(np.arange(20), contenders, scores)
    passing = np.flatnonzero(1 - np.exp(-(4.2 * math.log(contenders) - 8.5) * omegas) < 0.1)
    assert significant_ranks(set_bar(contenders, 0.1), scores) == (passing[0] + 1 if len(passing) else 0)


@pytest.mark.parametrize("view", VIEWS)
def test_the_clean_up_sheds_intruders_and_rejects_a_random_set(view):
    checker = new_tester(planted(groups=8, view=view)[0])
    assert sorted(checker.check(nodes(range(40), [50, 90, 130]))) == list(range(40))
    assert len(checker.check(nodes(range(0, 320, 20)))) == 0


def test_growth_recovers_missing_members():
    assert sorted(new_tester(planted()[0]).develop(nodes(range(34)))) == list(range(40))


def test_contraction_counts_the_arcs_between_groups():
    network = contracted(from_graph(Graph.from_arcs(EXAMPLE_ARCS)), [nodes(range(4)), nodes(range(4, 7))])
    assert network.degrees.tolist() == [(2, 1), (1, 2)]


def test_pooling_keeps_one_version_of_what_recurs_and_drops_the_rest():
    often, once = nodes(range(40)), nodes(range(40, 80))
    kept = pooled(new_tester(planted()[0]), [[often], [often[1:]], [often, once], []])
    assert [module.tolist() for module in kept] in ([often.tolist()], [often[1:].tolist()])


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("chance", [0.005, 0.03])
def test_next_to_nothing_is_significant_in_a_random_graph(view, chance):
    graph = viewed(planted_arcs(groups=1, size=400, inside=chance), view)
    assert detect(graph, "oslom").unassigned > 0.95 * graph.n_nodes


@pytest.mark.parametrize("seed", range(3))
def test_the_core_of_a_large_random_graph_is_no_module(seed):
    assert detect(large_graphs.planted(2000, 1, 8, 1).graph, "oslom", seed, runs=1).unassigned > 1900


def test_a_clique_in_noise_does_not_swallow_the_noise():
    graph = viewed([*planted_arcs(groups=1, size=400, inside=0.015), *clique_arcs(1, 12)], "directed")
    found = detect(graph, "oslom")
    assert set(range(12)) <= set(found.communities[0])
    assert found.unassigned > 370
    assert detect(graph, "oslom", homeless="attach-all").unassigned == 0


@pytest.mark.parametrize("view", VIEWS)
def test_shared_members_belong_to_both_groups(view):
    groups = [np.arange(start, start + 45) % 160 for start in range(0, 160, 40)]
    chance = np.full((160, 160), 0.01)
    for group in groups:
        chance[np.ix_(group, group)] = 0.4
    found = detect(viewed(np.argwhere(np.random.default_rng(0).random(chance.shape) < chance), view), "oslom")
    # The best partition scores 0.81.
    assert overlapping_nmi(found.memberships, as_memberships(groups), 160) > 0.9


def test_groups_that_only_the_weights_reveal():
    arcs = planted_arcs(inside=0.2, between=0.2)
    weights = np.random.default_rng(0).exponential(np.where(arcs[:, 0] // 40 == arcs[:, 1] // 40, 10, 1))
    graph = Graph.from_arcs(arcs, weights)
    assert ari(detect(graph, "oslom").labels, graph.ids // 40) > 0.85
    assert detect(graph.unweighted(), "oslom").unassigned > 150


def test_a_few_very_heavy_links_make_no_modules_in_a_random_graph():
    random = np.random.default_rng(0)
    arcs = np.argwhere(random.random((80, 80)) < 0.5)
    graph = Graph.from_arcs(arcs, np.floor(1 + random.pareto(1.2, len(arcs))))
    assert detect(graph, "oslom").n_communities == 0


def test_weights_are_capped_at_four_times_their_resulting_mean():
    assert capped(np.array([1.0] * 9 + [1e300])) == pytest.approx([1 / 6] * 9 + [1])
    assert capped(np.array([1.0, 2.0, 4.0])) == pytest.approx([1 / 4, 1 / 2, 1])


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.data())
def test_scores_are_ordered_as_by_sorting(values, data):
    scores, items = np.array(values, dtype=np.float64), np.arange(len(values), dtype=np.int32)
    rank = data.draw(st.integers(0, len(values) - 1))
    assert select(scores.copy(), len(values), rank) == sorted(values)[rank]
    sort_by_score(scores, items, len(values))
    assert scores.tolist() == [values[item] for item in items] == sorted(values)


def test_large_sparse_camps_are_found():
    graph, camps = large_graphs.planted(5000, 2, 5, 0.2)
    assert ari(detect(graph, "oslom", runs=1).labels, camps) > 0.9


def test_the_lowest_level_is_returned():
    fine, coarse = planted_arcs(8, 20, 0.7, 0), planted_arcs(4, 40, 0.12, 0.005)
    graph = viewed([*fine, *coarse], "directed")
    assert ari(detect(graph, "oslom").labels, graph.ids // 20) == 1


@pytest.mark.parametrize(("homeless", "attached"), [("attach", True), ("test", False), ("leave", False)])
def test_a_homeless_node_is_attached_only_by_default_and_then_flagged(homeless, attached):
    # Node 160 has one arc to each of the four groups.
    arcs = [*planted_arcs(between=0.03), *((160, node) for node in range(0, 160, 40))]
    found = detect(Graph.from_arcs(arcs), "oslom", homeless=homeless)
    assert (found.labels[160] >= 0) == attached
    assert found.details == {"significant_modules": 4, "homeless": 1, "attached_untested": attached}
    assert found.confidence[160] == 0
    assert found.confidence[:160].min() > 0.9


@pytest.mark.parametrize("runs", [1, 3])
def test_the_thread_count_does_not_change_the_result(monkeypatch, runs):
    graph, covers = planted(groups=20, size=15, inside=0.3, between=0.01)[0], []
    for count in (1, 4):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        covers.append([ids.tolist() for ids in detect(graph, "oslom", runs=runs).communities])
    assert covers[0] == covers[1] != []


@settings(max_examples=40)
@given(small_graphs(30), st.sampled_from(["attach", "test", "leave"]), st.sampled_from([0.1, 0.9]))
def test_any_graph_gives_a_consistent_cover(graph, homeless, threshold):
    found = detect(graph, "oslom", runs=2, homeless=homeless, threshold=threshold)
    assert all(len(set(ids)) == len(ids) > 1 for ids in found.communities)
    assert found.unassigned == found.details["homeless"] - found.details["attached_untested"]
    assert np.all((found.confidence >= 0) & (found.confidence <= 1))


@pytest.mark.parametrize("given", [{"runs": 0}, {"threshold": 1}, {"threshold": np.nan}, {"coverage": 0}])
def test_parameters_out_of_range_are_refused(given):
    with pytest.raises(InputError, match=f"{next(iter(given))} must be"):
        detect(Graph.from_arcs(EXAMPLE_ARCS), "oslom", **given)


@pytest.mark.parametrize("name", ["politics-uk-follows", "polblogs", "email-eu-core"])
def test_the_cover_is_nearly_as_close_to_the_originals_as_they_are_to_each_other(real_data, name):
    graph = large_graphs.real_graph(name)
    first, second = original_oslom_covers(real_data, name, graph)
    ours = detect(graph, "oslom").memberships
    scores = [overlapping_nmi(ours, theirs, graph.n_nodes) for theirs in (first, second)]
    assert np.mean(scores) >= overlapping_nmi(first, second, graph.n_nodes) - 0.1
