"""``flockmap erase``"""

from typing import Annotated

from typer import Argument, Option

from .. import options

PANEL = "Manage"


def command(
    account: Annotated[str, Argument(help="The account's id or handle.")],
    platform: Annotated[
        str | None, Option(metavar="NAME", help="Needed only if several platforms have such an account.")
    ] = None,
    yes: options.Yes = False,
) -> None:
    """Erase one account from every topic: its profile, posts, follows and labels, and its place in results."""
    from ...study.erasing import erase, find_account
    from ..console import say, working
    from ..inputs import confirm, open_store

    with open_store() as store:
        platform, account_id = find_account(store.db, account, platform)
        confirm(f"Erase the account {account_id} ({platform}) from all stored data and results?", yes)
        with working("Erasing"):
            runs = erase(store.db, platform, account_id)
    say(
        f"Erased {account_id} from the data and from {runs:,} runs. Crawls and imports will leave it out. "
        "Files that you exported still hold it."
    )
