import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from benchmarks.shapes import STRUCTURELESS, blocks
from flockmap.analysis import Graph, chance, detect
from flockmap.analysis.camps import few_camps
from flockmap.analysis.chance import against_chance
from flockmap.analysis.components import components
from flockmap.analysis.controversy import random_walk_controversy, two_sides
from flockmap.analysis.randomness import random_state
from flockmap.analysis.shuffling import shuffled
from flockmap.domain.errors import InputError
from tests.support.graphs import clique_arcs, planted, small_graphs, star_arcs

RANDOM = {
    "uniform": lambda: Graph.from_networkx(nx.gnm_random_graph(1000, 3000, seed=1)),
    "too sparse for a giant": lambda: Graph.from_networkx(nx.gnm_random_graph(4000, 1700, seed=1)),
    "preferential": lambda: Graph.from_networkx(nx.barabasi_albert_graph(1000, 2, seed=1)),
    "nearly a tree": lambda: STRUCTURELESS["random, nearly a tree"](1).graph,
    "star": lambda: Graph.from_arcs(star_arcs(30)),
    "one arc": lambda: Graph.from_arcs([(0, 1)]),
}


def chance_of(graph, **options):
    return against_chance(graph, detect(graph, "leiden"), **options)


def degrees(graph):
    arcs = set(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    mutual = [source for source, target in arcs if (target, source) in arcs]
    return [
        np.bincount(ends, minlength=graph.n_nodes).tolist() for ends in (graph.sources, graph.targets, mutual)
    ]


@pytest.mark.parametrize("kind", RANDOM)
def test_a_random_graph_has_no_structure(kind):
    result = chance_of(RANDOM[kind]())
    assert (result["structured"], result["polarised"]) == (False, False)
    assert result["verdict"].startswith("No structure")
    json.dumps(result, allow_nan=False)


def test_two_camps_are_polarised():
    result = chance_of(blocks([600, 400], 4, 0.05, tail=2.3).graph)
    assert (result["structured"], result["polarised"]) == (True, True)
    for score in (result["modularity"], result["controversy"]):
        assert score["observed"] > score["null_mean"] + 5 * score["null_spread"] > 0


@pytest.mark.parametrize(("minority", "polarised"), [(300, True), (60, False)])
def test_a_minority_is_a_side_even_where_halving_the_majority_has_more_modularity(minority, polarised):
    graph, _ = blocks([2000, minority], 4, 0.03)
    result = chance_of(graph, shuffles=5)
    assert (result["polarised"], result["controversy"]["beats_chance"]) == (polarised, polarised)


def test_many_separate_groups_are_structured_but_not_polarised():
    result = chance_of(blocks([50] * 30, 6, 0.05).graph)
    assert result["controversy"]["beats_chance"]
    assert result["verdict"].startswith("Structured, but not polarised")
    assert "Controversy does beat chance, but" in result["verdict"]


def test_a_continuum_is_not_polarised_even_where_it_has_stable_slices():
    graph = Graph.from_networkx(nx.random_geometric_graph(300, 0.18, seed=1))
    assert few_camps(graph, 0)
    result = chance_of(graph)
    assert (result["controversy"]["beats_chance"], result["polarised"]) == (True, False)


def test_the_fewest_shuffles_do_for_a_large_graph_unless_the_verdict_is_close(monkeypatch):
    graph = blocks([600, 400], 4, 0.05, tail=2.3).graph
    assert chance_of(graph)["shuffles"] == 20
    monkeypatch.setattr(chance, "MANY_ARCS", 1000)
    early = chance_of(graph)
    assert (early["shuffles"], early["polarised"]) == (5, True)
    assert chance_of(graph, shuffles=8)["shuffles"] == 8
    lead = early["modularity"]["observed"] - early["modularity"]["null_mean"]
    monkeypatch.setattr(chance, "LEAST_LEAD", lead)
    assert chance_of(graph)["shuffles"] == 20


def test_a_seed_fixes_the_result():
    graph, _ = planted()
    assert chance_of(graph, seed=1) == chance_of(graph, seed=1)
    assert chance_of(graph, seed=1)["modularity"] != chance_of(graph, seed=2)["modularity"]


def test_too_few_shuffles_are_refused():
    with pytest.raises(InputError, match="5 to 1,000 shuffles"):
        chance_of(planted()[0], shuffles=2)


@given(small_graphs(most_nodes=25))
def test_a_shuffle_keeps_every_degree(graph):
    again = shuffled(graph, random_state(0))
    assert (again.directed, again.weighted, again.self_arcs) == (graph.directed, False, 0)
    assert degrees(again) == degrees(graph)


@pytest.mark.parametrize("view", ["directed", "soft"])
def test_a_shuffle_forgets_the_groups(view):
    graph, truth = planted(view=view)
    again = shuffled(graph, random_state(0))
    assert np.mean(truth[again.sources] == truth[again.targets]) == pytest.approx(0.25, abs=0.04)


def test_a_shuffle_of_a_sparse_connected_graph_is_connected():
    graph = Graph.from_networkx(nx.random_labeled_tree(500, seed=0))
    assert components(shuffled(graph, random_state(0))).max() == 0


def test_groups_are_dealt_to_the_sides_that_they_lean_to():
    graph, camps = blocks([300, 300], 10, 0.05, parts=3, in_part=0.6)
    sides = two_sides(graph, detect(graph, "leiden").labels)
    assert np.mean(sides == (camps == 0)) in (0, 1)


def test_unconnected_sides_have_a_controversy_of_one():
    graph = Graph.from_arcs(clique_arcs(2, 6))
    assert random_walk_controversy(graph, graph.ids < 6) == pytest.approx(1)


def test_controversy_equals_that_of_the_absorbing_markov_chain():
    club = nx.karate_club_graph()
    sides = np.array([club.nodes[node]["club"] == "Officer" for node in club])
    steps = nx.to_numpy_array(club, weight=None)
    steps /= steps.sum(axis=1, keepdims=True)
    leaders = [33, 0]
    steps[leaders] = np.eye(34)[leaders]
    endings = np.delete(np.linalg.matrix_power(steps, 1000)[:, leaders], leaders, axis=0)
    starts = np.delete(sides, leaders)
    joint = np.array([endings[starts].mean(axis=0), endings[~starts].mean(axis=0)])
    expected = np.linalg.det(joint / joint.sum(axis=0))
    assert random_walk_controversy(Graph.from_networkx(club), sides) == pytest.approx(expected, abs=1e-4)
