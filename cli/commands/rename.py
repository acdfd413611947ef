"""``flockmap rename``"""

from typing import Annotated

from typer import Argument, Option

from ...domain.errors import InputError
from .. import options

PANEL = "Analyse"


def command(
    topic: options.TopicName,
    index: Annotated[int, Argument(metavar="N", help="The community's number in `flockmap communities`.")],
    name: Annotated[
        str, Argument(metavar="NAME", help="Its new name, in quotes if it has a space or a #.")
    ] = "",
    reset: Annotated[bool, Option("--reset", help="Go back to the suggested name.")] = False,
    run: options.Run = None,
    as_json: options.Json = False,
) -> None:
    """Name a community. The name passes on to the matching community in later runs."""
    from ...storage.runs import read_communities
    from ...study.naming import rename_community
    from ...study.run_records import public_run
    from ...study.topic import StoredTopic
    from ..console import show, show_json
    from ..inputs import is_file, open_store
    from ..run_tables import run_name

    if bool(name.strip()) == reset:
        raise InputError('Give either a name, in quotes if it starts with "#", or --reset.')
    if is_file(topic) and "." in topic:
        raise InputError(
            f"Names are stored with a topic, not a file. First run `flockmap import TOPIC {topic}`."
        )
    with open_store() as store:
        chosen = StoredTopic(store, topic).find_run(run)
        renamed = rename_community(store.db, chosen["_id"], index, name)
        size = read_communities(store.db, chosen["_id"], index + 1)[-1]["size"]
    if as_json:
        show_json(renamed)
    else:
        where = run_name(public_run(chosen))
        show(f"Community {index} of {where}, with {size:,} accounts, is now called {renamed['name']}.")
