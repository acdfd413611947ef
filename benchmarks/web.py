"""Upload a large graph, analyse it and explore its map, in Chromium: ``python -m benchmarks.web [GRAPH…]``.

It runs `flockmap up` on an empty database of its own. Every time is by the wall clock, as a user would wait.
"""

import sys
from collections.abc import Callable
from statistics import median, quantiles
from time import perf_counter

from playwright.sync_api import Page

from tests.support.browser import chromium, watched_page

from .graphs import graph_file
from .timing import print_table
from .web_api import running_system

WARM_UP, GRAPHS = "higgs-first-40k", ("higgs-first-150k", "twitter15-16-cascades")
PATIENCE = 600_000  # milliseconds

# One turn of the wheel or one arrow key in every frame. Returns the milliseconds between frames.
GESTURE = """async (kind) => {
  const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect(), gaps = [];
  const frame = () => new Promise(requestAnimationFrame);
  const middle = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
  for (let step = 0, before = await frame(); step < 90; step++) {
    const forth = step % 6 < 3;
    canvas.dispatchEvent(
      kind === "zoom"
        ? new WheelEvent("wheel", { ...middle, deltaY: step < 45 ? -20 : 20 })
        : new KeyboardEvent("keydown", { key: forth ? "ArrowLeft" : "ArrowRight" }),
    );
    const now = await frame();
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""
PAINTED = (
    "async () => { for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame); }"
)


def explore(page: Page, url: str, name: str) -> dict[str, str]:
    figures = {}

    def measure(step: str, action: Callable[[], object], sign: str) -> None:
        start = perf_counter()
        action()
        page.locator(sign).first.wait_for()
        page.evaluate(PAINTED)
        figures[step] = f"{perf_counter() - start:.2f} s"

    def press(name: str) -> Callable[[], None]:
        return page.get_by_role("button", name=name, exact=True).click

    page.goto(url)
    press("Upload a file")()
    page.get_by_label("File", exact=True).set_input_files(graph_file(name))
    page.get_by_label("Relation").select_option("retweets")
    measure("upload and import", press("Upload"), "dialog .figures")
    measure("analyse (default method)", press("Find communities"), ".picker")
    measure("first map: profiles, layout, picture", lambda: None, "canvas")
    figures["graph"] = page.locator(".picker .note").inner_text().splitlines()[0]
    measure("open the map again", page.reload, "canvas")
    for kind in ("pan", "zoom"):
        gaps = page.evaluate(GESTURE, kind)
        figures[f"{kind}: frame, median and 95th percentile"] = (
            f"{median(gaps):.0f}, {quantiles(gaps, n=20)[-1]:.0f} ms"
        )
    legend = page.get_by_role("list", name="Communities").get_by_role("button")
    measure("isolate a community", legend.first.click, "[aria-pressed=true]")
    search = page.get_by_label("Find an account")
    measure("search", lambda: search.fill("1"), "[aria-label=Matches] button")
    measure(
        "select an account and list its neighbours",
        page.locator("[aria-label=Matches] button").last.click,
        "h4",
    )
    measure("open the labels", page.get_by_role("link", name="Labels").click, ".candidate h3")
    page.get_by_label("New label").fill("one")
    measure("label an account and see purity", press("Give label"), "dt:text('Purity')")
    return figures


def main(names: list[str]) -> None:
    with running_system() as url, chromium() as browser, watched_page(browser, url) as watched:
        watched.page.set_default_timeout(PATIENCE)
        explore(watched.page, url, WARM_UP)
        columns = [explore(watched.page, url, name) for name in names]
    print(
        "The dashboard in headless Chromium, 1280 by 900, with no graphics card. A frame is at best 17 ms.\n"
    )
    steps = sorted(columns[0], key=lambda step: step != "graph")
    print_table(["", *names], ([step, *(column[step] for column in columns)] for step in steps))


if __name__ == "__main__":
    main(sys.argv[1:] or list(GRAPHS))
