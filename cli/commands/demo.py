"""``flockmap demo``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...domain.errors import InputError, ServiceError
from .. import options

if TYPE_CHECKING:
    from ...storage.store import Store

PANEL = "Collect"
TOPIC = "demo"
QUIET_FOR = 1.0  # seconds without a post, after which the whole debate has been streamed

QUERY = """\
{imports}from pymongo import MongoClient
db = MongoClient({uri}).get_default_database("flockmap")
for run in db.runs.find({{"topic": "demo", "graph.relation": "follows"}}):
    print(run["method"], run["graph"]["links"], run["labels"]["purity"], run["sizes"])"""


def command(
    users: Annotated[int, Option(min=200, max=100_000, help="How many people take part.")] = 1575,
    seed: Annotated[int, Option(min=0, help="Another seed gives another debate.")] = 0,
    compare: Annotated[bool, Option("--compare", help="End by running every method.")] = False,
    report: Annotated[Path, Option(metavar="FILE", help="Where to write the report.")] = Path(
        "demo-report.html"
    ),
    as_json: options.Json = False,
) -> None:
    """Run the whole system on a simulated debate, as the topic demo. It needs no account or token."""
    from ...domain.settings import load_settings
    from ...simulation.debate import simulate_debate
    from ...simulation.x_server import XServer
    from ...sources.platforms import SIMULATED
    from ...storage.labels import store_labels
    from ...study.crawling import start_crawl
    from ..console import say, show
    from ..following import follow_crawl, report_crawl
    from ..inputs import open_store, refuse_overwriting
    from ..replaying import replay_settings

    refuse_overwriting(report)
    say(f"Simulating a debate among {users:,} people in two camps, served over X's protocol on this machine.")
    debate = simulate_debate(users=users, seed=seed)
    with (
        XServer(debate.world, window=load_settings().replay_window) as server,
        open_store(**replay_settings(server.url)) as store,
    ):
        _clear_earlier_demo(store)
        start_crawl(
            store.db, TOPIC, SIMULATED, keywords=debate.keywords, until_idle=QUIET_FOR, compare=compare
        )
        store_labels(store.db, TOPIC, debate.labels)
        topic = follow_crawl(store, TOPIC)
        query, written = _query(store), _write_report(store, report) if topic.state == "done" else None
        report_crawl(store, topic, as_json, query=query, report=written)
        if topic.state == "done" and not as_json:
            show(
                "The camps and labels are simulated, so these scores test the system and describe no real debate."
            )
            show("\nRead the result from the database, while `flockmap db` holds it open:\n", "bold")
            show(query)
            show(f"\nThe report, with its map, is {written}", "bold")


def _clear_earlier_demo(store: "Store") -> None:
    from ...sources.platforms import SIMULATED
    from ...storage.deletion import delete_topic
    from ...storage.leases import LEASE_SECONDS, lease_holder
    from ...storage.topics import find_topic

    if lease_holder(store.db, SIMULATED):
        raise ServiceError(
            f"Another demo is running, or ended less than {LEASE_SECONDS} seconds ago. Wait for it."
        )
    if earlier := find_topic(store.db, TOPIC):
        if earlier.platform != SIMULATED:
            raise InputError(
                f"The topic {TOPIC} holds data of your own, which the demo will not replace. "
                "Run the demo with another FLOCKMAP_HOME."
            )
        delete_topic(store.db, earlier)


def _write_report(store: "Store", path: Path) -> str:
    from ...study.reporting import write_report
    from ...study.topic import StoredTopic
    from ..console import working

    with working("Writing the report"):
        write_report(StoredTopic(store, TOPIC).result(), path, title="Communities in a simulated debate")
    return str(path.resolve())


def _query(store: "Store") -> str:
    if store.settings.mongo_uri:
        # It may hold a password.
        return QUERY.format(imports="import os\n", uri='os.environ["FLOCKMAP_MONGO_URI"]')
    return QUERY.format(imports="", uri=f'"{store.mongo_uri}"')
