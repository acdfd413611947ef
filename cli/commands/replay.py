"""``flockmap replay``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

PANEL = "Collect"


def command(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Files of posts.")] = None,
    follows: Annotated[
        Path | None, Option(metavar="FILE", help="An edge list of follower, followed.")
    ] = None,
    keyword: Annotated[
        str | None,
        Option("--keyword", "-k", metavar="WORD", help="With follows alone: what each account posts."),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")] = 0,
    window: Annotated[
        float | None,
        Option(min=0.001, metavar="SECONDS", help="A rate-limit window: 1 by default, 900 on X."),
    ] = None,
    rate: Annotated[
        float | None, Option(min=0.001, help="Posts a second; by default as fast as they are read.")
    ] = None,
) -> None:
    """Serve archived posts and follows over X's protocol, on this machine, until Ctrl-C."""
    from ...domain.settings import PREFIX, load_settings
    from ...simulation.archive import load_archive
    from ...simulation.x_server import XServer
    from ..console import say, show, working
    from ..replaying import replay_settings
    from ..signals import stop_requests, wait_until

    with working("Reading the archive"):
        world = load_archive(files or [], follows, keyword)
    server = XServer(world, port=port, window=window or load_settings().replay_window, posts_per_second=rate)
    with stop_requests() as stop, server:
        say(f"Serving {world.post_count:,} posts at {server.url}. Set these in another terminal, and crawl:")
        for name, value in replay_settings(server.url).items():
            show(f"export {PREFIX}{name.upper()}={value}")
        wait_until(stop)
