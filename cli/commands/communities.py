"""``flockmap communities``"""

from typing import Annotated

from typer import Option

from .. import options
from ..option_groups import RunOptions

PANEL = "Analyse"


def command(
    name: options.Input,
    choice: RunOptions,
    top: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="How many of the largest to describe.")
    ] = 10,
    columns: options.Columns = None,
    as_json: options.Json = False,
) -> None:
    """Show who the communities are: their hashtags, words, sites, central accounts, languages and links.

    For a topic this is its latest run, unless an option asks for another analysis.
    """
    from ...study.profiles import community_profiles
    from ..console import show, show_json, working
    from ..inputs import opened, result_of
    from ..profile_tables import show_profiles
    from ..run_tables import show_graph

    with opened(name, columns) as source, working(f"Describing the communities of {name}"):
        result = result_of(source, choice, with_profiles=True)
        profiles = community_profiles(result, top)
    summary = result.summary
    if as_json:
        head = {field: summary.get(field) for field in ("run_id", "method", "graph", "unassigned")}
        show_json(head | {"total": summary["communities"], "communities": profiles})
        return
    show_graph(summary["graph"])
    show(f"Method: {summary['method']}")
    if summary["details"].get("is_stable") is False:
        show(summary["details"]["note"], "yellow")
    show_profiles(summary, profiles)
