"""``flockmap classify``"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from .. import options
from ..option_groups import GraphOptions

PANEL = "Analyse"

CLASSES_SHOWN = 50
# With fewer checks, an accuracy can be out by more than 15 points.
FEW_LABELS = 30


def command(
    name: options.Input,
    graph: GraphOptions,
    labels: options.LabelsFile = None,
    min_confidence: Annotated[
        float, Option(metavar="0..1", help="Leave an account unlabelled if less sure than this.")
    ] = 0.7,
    rule: Annotated[
        Literal["spreading", "paper"],
        Option(
            case_sensitive=False,
            help="Spread the labels along the links, or, as López Sánchez et al. propose, take the label of "
            "the community that holds most of those followed.",
        ),
    ] = "spreading",
    seed: options.Seed = 0,
    columns: options.Columns = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write account,label,confidence rows: CSV, xlsx or Parquet.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Extend your labels to the other accounts, and say how often that is right. A topic's result is stored."""
    from ...reports.tables import check_table_path, write_table
    from ...study.classifying import classify_discussion
    from ..console import say, show_json, working
    from ..inputs import is_topic, labels_from, opened, refuse_overwriting

    if out:
        check_table_path(out)
    refuse_overwriting(out, name, labels)
    given = labels_from(labels)
    chosen = graph.given() | {"rule": rule, "min_confidence": min_confidence, "seed": seed}
    with opened(name, columns) as source, working(f"Classifying {name}"):
        classify = source.classify if is_topic(source) else partial(classify_discussion, source)
        result = classify(given, **chosen)
    if out:
        write_table(result.accounts.drop("given"), out)
        say(f"Wrote {len(result.accounts):,} rows to {out}.")
    if as_json:
        show_json(result.summary)
    else:
        _show(result.summary)


def _show(summary: dict[str, Any]) -> None:
    from ..console import show, show_table
    from ..run_tables import show_graph

    show_graph(summary["graph"])
    if summary["outside_graph"]:
        show(
            f"Also placed, by whom they follow or react to: {summary['outside_graph']:,} accounts outside it"
        )
    show(f"Rule: {summary['rule']}, seed {summary['seed']}, least confidence {summary['min_confidence']:g}")
    show(
        f"Labels: {summary['given']:,} used, {summary['unmatched']:,} for accounts with no link here, "
        f"{summary['left_out']:,} empty or ambiguous"
    )
    checked = summary["cross_validation"]
    scores = ("coverage", "accuracy", "precision", "accuracy_without_threshold")
    everybody = summary | {"label": "(all)", "cross_validation": checked | {"precision": checked["accuracy"]}}
    rows = [
        [each["label"], each["given"], each["classified"], *map(each["cross_validation"].get, scores)]
        for each in (*summary["classes"][:CLASSES_SHOWN], everybody)
    ]
    show_table(
        f"{summary['classified']:,} accounts classified, {summary['unsure']:,} unsure",
        ["label", "given", "classified", "answered", "accuracy", "precision", "accuracy if forced"],
        rows,
        f"The scores come from hiding the given labels, in {checked['folds']} parts. Always guessing the commonest "
        f"label would score {checked['majority_baseline']:.3f}.",
    )
    if checked["coverage"] is None:
        show("Warning: with one account for each label, no guess could be checked. Label more.", "yellow")
    elif summary["given"] < FEW_LABELS:
        show(
            f"Warning: {summary['given']} labels are too few to measure accuracy well. Label more.", "yellow"
        )
