import re

import pytest
from typer.main import get_command

from flockmap.cli.main import build_app
from flockmap.domain.settings import PREFIX, Settings
from tests.support.manual import PAGES, ROOT


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_between_pages_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_command_and_option_in_the_docs_exists():
    commands = get_command(build_app()).commands
    text = "\n".join(page.read_text() for page in PAGES)
    used = re.findall(r"(?:^|`)flockmap ([a-z-]+)([^`#\n]*)(?:`|#|$)", text, re.MULTILINE)
    used = [(name, rest) for name, rest in used if name in commands or "--" in rest]
    assert {name for name, _ in used} == set(commands)
    for name, rest in used:
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options | {"--help"}, f"flockmap {name}{rest}"


def test_every_setting_is_documented():
    documented = set(
        re.findall(rf"^\| `{PREFIX}(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    )
    assert documented == {name.upper() for name in Settings.model_fields}
