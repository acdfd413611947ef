"""``flockmap compare``"""

from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import GraphOptions

PANEL = "Analyse"


def command(
    name: options.Input,
    graph: GraphOptions,
    methods: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Only these methods. By default, all but stable and python-louvain."),
    ] = None,
    seed: options.Seed = 0,
    parameters: Annotated[
        list[str] | None,
        Option("--param", metavar="NAME=VALUE", help="A parameter, such as resolution=2 or oslom.runs=1."),
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Unweighted, with the conventions of Blekanov et al. for the metrics.")
    ] = False,
    labels: options.LabelsFile = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Run every method on one graph, and compare them by every metric."""
    from ...domain.errors import FlockmapError
    from ...study.comparing import compare_here, comparison_requests
    from ..comparison_tables import show_comparison
    from ..console import progress_bars, show_json
    from ..inputs import is_topic, labels_from, opened

    requests = comparison_requests(
        [method for each in methods or () for method in each.replace(",", " ").split()],
        options.assignments("--param", parameters),
        **graph.given(),
        seed=seed,
        paper=paper,
    )
    given = labels_from(labels)
    with opened(name, columns) as source, progress_bars() as bars:
        bar = bars.add_task("Comparing", total=len(requests), detail="building the graph")

        def on_progress(pending: list[str]) -> None:
            bars.update(bar, completed=len(requests) - len(pending), detail=", ".join(pending[:3]))

        if is_topic(source):
            from ...agents.comparing import compare_topic

            comparison = compare_topic(source.store, name, requests, given, on_progress)
        else:
            comparison = compare_here(source, requests, given, on_progress)
    show_json(comparison) if as_json else show_comparison(comparison)
    if comparison["failed"]:
        methods = [each["method"] for each in comparison["failed"]]
        raise FlockmapError(
            f"{', '.join(methods)} failed. The other rows stand; --methods repeats only some."
        )
