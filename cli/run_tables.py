"""Runs as readable tables."""

from collections.abc import Sequence
from typing import Any

from .console import cell, show, show_table

Run = dict[str, Any]

SIZES_SHOWN = 7
COMMUNITIES_SHOWN = 10
ID_SHOWN = 6  # the last characters of a run's id, which are enough for --run


def graph_name(graph: dict[str, Any]) -> str:
    name = f"{graph['relation'] or 'edge list'}, {graph['links']}"
    name += "".join(f", {bound} {graph[bound][:16]}" for bound in ("since", "until") if bound in graph)
    return name + (f", within community {graph['within']['community']}" if "within" in graph else "")


def run_name(run: Run) -> str:
    stored = f" (run {run['run_id'][-ID_SHOWN:]})" if "run_id" in run else ""
    return f"{run['method']} on {graph_name(run['graph'])}{stored}"


def show_graph(graph: dict[str, Any]) -> None:
    kind = f"{'weighted ' if graph['weighted'] else ''}{'arcs' if graph['links'] == 'directed' else 'links'}"
    show(f"Graph: {graph_name(graph)}; {graph['nodes']:,} accounts, {graph['edges']:,} {kind}")
    nouns = {
        "unlinked": "accounts with no link",
        "self_arcs": "self-arcs",
        "unresolved_targets": "unknown targets",
        "imported_follows_outside": "imported follows of non-participants",
        "undated_lists_left_out": "edge lists with no times",
    }
    if left_out := [f"{noun} ({graph[name]:,})" for name, noun in nouns.items() if graph.get(name)]:
        show(f"Left out: {', '.join(left_out)}")
    show_coverage(graph)


def show_coverage(graph: dict[str, Any]) -> None:
    if "follow_coverage" in graph:
        show(
            f"Follow data: {graph['follow_coverage']:.1%} of the {graph['participants']:,} accounts have some, "
            f"and {graph['complete_follow_lists']:.1%} a complete list"
        )


def show_run(run: Run, communities: Sequence[dict[str, Any]]) -> None:
    """Print one run in full. `communities` are the rows of its largest."""
    from ..analysis.flags import EXPLANATIONS

    show_graph(run["graph"])
    given = "".join(f", {name} {value}" for name, value in run["parameters"].items() if value is not None)
    show(f"Method: {run['method']}, seed {run['seed']}{given}")
    if note := run["details"].get("note"):
        show(note)
    _show_communities(run, communities)
    if scales := run["details"].get("scales"):
        headings = [name for name, value in scales[0].items() if not isinstance(value, list | dict)]
        rows = [[scale[name] for name in headings] for scale in scales]
        note = "See one with --groups K, or open a community with --within N."
        show_table("Other stable scales", [name.replace("_", " ") for name in headings], rows, note)
    show_table("Metrics", list(run["metrics"]), [list(run["metrics"].values())], "See docs/metrics.md.")
    if run["labels"]:
        _show_label_scores(run["labels"])
    if "chance" in run:
        _show_chance(run["chance"])
    for flag in run["flags"]:
        show(f"Warning: {EXPLANATIONS[flag]}", "yellow")


def _show_communities(run: Run, communities: Sequence[dict[str, Any]]) -> None:
    make_up = {each["community"]: each["labels"] for each in (run["labels"] or {}).get("make_up", ())}
    columns = {
        "community": [each["index"] for each in communities],
        "name": [each["name"] if "run_id" in run else None for each in communities],
        "accounts": [each["size"] for each in communities],
        "share %": [round(100 * each["size"] / run["graph"]["nodes"]) for each in communities],
        "conductance": [each["conductance"] for each in communities],
        "confidence": [each["confidence"] for each in communities],
        "labels": [
            ", ".join(f"{one['label']} {one['count']:,}" for one in make_up.get(each["index"], ())[:3])
            or None
            for each in communities
        ],
    }
    filled = {name: values for name, values in columns.items() if any(each is not None for each in values)}
    rest = run["sizes"][len(communities) :]
    notes = [f"{len(rest):,} smaller communities hold {sum(rest):,} accounts."] if rest else []
    notes += [f"{run['unassigned']:,} accounts are unassigned (community -1)."] if run["unassigned"] else []
    title = f"{run['communities']:,} {'community' if run['communities'] == 1 else 'communities'}"
    show_table(title, list(filled), zip(*filled.values(), strict=True), " ".join(notes))


def _show_label_scores(scores: dict[str, Any]) -> None:
    note = (
        f"{scores['matched']:,} labelled accounts are in the graph ({scores['coverage']:.1%} of it), "
        f"{scores['unmatched']:,} are not, and {scores['left_out']:,} labels are empty or ambiguous."
    )
    if not scores["matched"]:
        show(note, "yellow")
        return
    headings = ["purity", "95% interval", "majority baseline", "shuffled baseline", "ARI", "NMI", "AMI"]
    rest = [scores[name] for name in ("majority_baseline", "shuffled_baseline", "ari", "nmi", "ami")]
    show_table(
        "Against the labels", headings, [[scores["purity"], _span(scores["purity_interval"]), *rest]], note
    )


def _show_chance(chance: dict[str, Any]) -> None:
    fields = ("observed", "null_mean", "null_spread", "beats_chance")
    rows = [[name, *(chance[name][field] for field in fields)] for name in ("modularity", "controversy")]
    title = (
        f"The graph's main part ({chance['accounts']:,} accounts) against {chance['shuffles']} shuffles of it"
    )
    show_table(title, ["", "observed", "shuffled mean", "spread", "beats chance"], rows)
    show(chance["verdict"])


def show_runs(topic: dict[str, Any]) -> None:
    """Print a topic's runs in one table, each method's hard links beside its soft links."""
    order = ("hard", "soft", "directed")
    runs = sorted(topic["runs"], key=lambda run: (run["method"], order.index(run["graph"]["links"])))
    scored = ("purity", "ARI") if any(run["labels"] for run in runs) else ()
    headings = ["run", "method", "graph", "accounts", "links", "groups", "Q", *scored]
    rows = [
        [
            run["run_id"][-ID_SHOWN:] + "*" * (run["run_id"] == topic["default_run"]),
            run["method"],
            graph_name(run["graph"]).replace(", directed", ""),
            run["graph"]["nodes"],
            run["graph"]["edges"],
            run["communities"],
            run["metrics"]["modularity"],
            *((run["labels"] or {}).get(name.lower()) for name in scored),
        ]
        for run in runs
    ]
    show_table(
        "Latest runs",
        headings,
        rows,
        "Q is the modularity. Commands use the run marked *, or the one in --run.",
    )
    followed = [run for run in runs if "follow_coverage" in run["graph"]]
    if followed:
        show_coverage(max(followed, key=lambda run: run["created_at"])["graph"])
    if pairs := [pair for pair in topic["hard_against_soft"] if pair["shared"]]:
        headings = ["method", "labelled", "hard", "soft", "difference", "95% interval", "beyond noise"]
        fields = ("method", "shared", "purity_hard", "purity_soft", "difference")
        rows = [
            [*(pair[name] for name in fields), _span(pair["difference_interval"]), pair["exceeds_noise"]]
            for pair in pairs
        ]
        show_table("Purity of hard and soft links, on the labelled accounts that both have", headings, rows)


def _span(interval: Sequence[float]) -> str:
    return f"{cell(interval[0])} to {cell(interval[1])}"
