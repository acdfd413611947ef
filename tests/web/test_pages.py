import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from flockmap.study.stored import runs as stored_runs
from flockmap.web import context
from tests.support.browser import watched_page
from tests.support.commands import wait_for
from tests.support.dashboard import HOSTILE, dashboard, two_camps

TABS = ("", "/map", "/communities", "/labels", "/compare", "/downloads")


@pytest.fixture
def watched(browser, served):
    with watched_page(browser, f"{served.url}/") as opened:
        yield opened


def visit(page, served, address):
    page.evaluate("document.querySelector('h1')?.remove()")  # so that the last page is not taken for this one
    page.goto(f"{served.url}/#/{address}")
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_peoples_text_stays_text_and_fits_a_phone(served, browser):
    served.upload("camps", two_camps((HOSTILE, "ferry" * 40)), name=HOSTILE)
    run = served.analyse("camps", method="louvain")
    served.ask("POST", "topics/camps/crawl", json={"keywords": [HOSTILE]})
    served.ask("PUT", f"runs/{run}/communities/0/name", json={"name": HOSTILE})
    served.ask("PATCH", "topics/camps/labels", json={"labels": {"100": HOSTILE}})
    with watched_page(browser, f"{served.url}/", width=360) as watched:
        page = watched.page
        for address in ("", "system", *(f"topics/camps{tab}" for tab in (*TABS, "/map?account=100"))):
            visit(page, served, address)
            if not address.endswith(("compare", "downloads")):
                expect(page.locator("main")).to_contain_text(HOSTILE)
            assert page.locator("main img, main script").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


def test_a_file_is_uploaded_and_mapped_and_the_lack_of_a_worker_is_said(served, watched, monkeypatch):
    monkeypatch.setattr(context, "SMALL_ACCOUNTS", 10)
    page = watched.page
    visit(page, served, "")
    expect(page.locator("#warnings")).to_contain_text("No agents are running")
    page.get_by_role("button", name="Upload a file").click()
    dialog = page.get_by_role("dialog")
    for content, outcome in ((b"", "two camps.jsonl is empty"), (two_camps(), "Imported two camps.jsonl")):
        dialog.get_by_label("File", exact=True).set_input_files(as_file("two camps.jsonl", content))
        dialog.get_by_role("button", name="Upload").click()
        expect(dialog).to_contain_text("no worker is running")
        served.work()
        expect(dialog).to_contain_text(outcome)
    dialog.get_by_role("button", name="Find communities").click()
    wait_for(served.work)
    expect(page.locator("main")).to_contain_text("Draw the map: waiting")
    served.work()
    expect(page.get_by_role("heading", name="2 communities")).to_be_visible()
    expect(page.locator("h1")).to_contain_text("two-camps")


def test_the_map_does_not_wait_for_the_posts_to_be_read(served, watched, monkeypatch):
    monkeypatch.setattr(stored_runs, "FEW_POSTS", 10)
    served.upload("camps", two_camps())
    served.analyse("camps", method="louvain")
    monkeypatch.setattr(context, "SMALL_POSTS", 10)
    page = watched.page
    page.goto(f"{served.url}/#/topics/camps/map")
    expect(page.locator("main")).to_contain_text("Draw the map")
    served.work()
    legend = page.get_by_role("list", name="Communities")
    expect(legend).to_contain_text("Community 0")
    expect(page.locator("aside")).to_contain_text("Describe the communities")
    served.work()
    expect(legend).to_contain_text("#ferry")


def test_a_bluesky_crawl_is_started_and_each_stage_has_its_buttons(served, watched):
    page, topics = watched.page, served.store.db.topics

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def shows(*buttons):
        expect(page.locator(".heading button")).to_have_text(list(buttons))

    served.upload("links", b"source,target\na,b\n", relation="follows")
    visit(page, served, "")
    expect(page.get_by_role("row", name="links").get_by_role("cell").nth(2)).to_have_text("File")
    press("New crawl")
    page.get_by_label("Topic name").fill("sky")
    page.get_by_label("Budget in dollars").fill("")
    page.get_by_label("Source").select_option("bluesky")
    page.get_by_label("Keywords").fill("ferry")
    press("Start crawl")
    press("Pause")
    shows("Resume", "Stop", "Keywords and limits")
    expect(page.locator("main")).to_contain_text("Bluesky replays")
    press("Stop")
    served.ask("POST", "topics/sky/crawl/stop")  # the stream ends while the question is open
    press("Stop and analyse")
    expect(page.get_by_role("dialog")).to_have_count(0)
    shows("Pause", "Skip the look-ups")
    press("Pause")
    shows("Resume", "Skip the look-ups", "Crawl more")
    press("Skip the look-ups")
    press("Stop and analyse")
    shows()
    assert served.ask("GET", "topics/sky/crawl")["state"] == "analysing"
    topics.update_one({"platform": "bluesky"}, {"$set": {"state": "done", "crawl.refresh_every": 3600.0}})
    page.reload()
    press("Stop refreshing")
    shows("Crawl more", "Upload a file")


def test_an_ordinary_hashtag_stays_on_one_line(served, watched):
    served.upload("camps", two_camps(("NoMoreQueuesNow", "HarbourHeritage")))
    served.analyse("camps", method="louvain")
    visit(watched.page, served, "topics/camps/communities")
    hashtag = watched.page.get_by_role("table", name="Hashtags").locator("bdi").first
    assert hashtag.evaluate("hashtag => hashtag.getClientRects().length") == 1


def test_the_map_is_explored_with_the_keyboard_alone(served, run, watched):
    hard = served.analyse("camps", method="louvain", links="hard")
    page, keys = watched.page, watched.page.keyboard
    visit(page, served, f"topics/camps/map?run={run}")

    def tab_to(control):
        for _ in range(40):
            keys.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    def picture():
        return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")

    tab_to(page.get_by_label("Find an account"))
    keys.type("@USER200\n")
    expect(page.get_by_role("heading", name="8 neighbours")).to_be_visible()
    expect(page.get_by_role("list", name="Neighbours")).to_contain_text("@user100")
    selected = picture()
    keys.press("Enter")
    keys.press("Enter")
    expect(page.get_by_role("button", pressed=True)).to_contain_text("#bridge")
    wait_for(lambda: picture() != selected)
    tab_to(page.get_by_label("Graph"))
    keys.press("ArrowDown")
    expect(page).to_have_url(f"{served.url}/#/topics/camps/map?run={hard}")
    expect(page.locator(".picker")).to_contain_text("56 links")
    expect(page.get_by_label("Graph")).to_be_focused()


def test_a_label_changes_the_purity_and_can_be_undone(served, run, watched):
    camp = {
        str(account): "bridge" if account < 200 else "ferry"
        for account in (*range(100, 108), *range(200, 208))
    }
    served.ask("PATCH", "topics/camps/labels", json={"labels": camp | {"207": None}})
    page = watched.page
    visit(page, served, "topics/camps/labels")
    expect(page.locator(".candidate")).to_contain_text("I am for the ferry")
    page.get_by_role("button", name="bridge").click()
    expect(page.locator("dd").first).to_contain_text("93.8%")
    expect(page.locator(".candidate")).to_contain_text("Every account in this graph has a label")
    expect(page.get_by_role("button", name="bridge")).to_be_enabled()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("dd").first).to_contain_text("100.0%")
    expect(page.locator(".candidate")).to_contain_text("@user207")


def test_the_page_asks_for_the_token_and_says_when_the_server_has_gone(store, browser):
    store.settings.web_token = SecretStr("s3cret-é")
    with dashboard(store) as served, watched_page(browser, f"{served.url}/") as watched:
        page = watched.page
        page.goto(served.url)
        for token, outcome in (("wrong", "That is not the token"), (" s3cret-é ", "No topics yet")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(outcome)
        page.reload()
        expect(page.locator("main")).to_contain_text("No topics yet")
        assert (watched.errors, page.context.cookies()) == ([], [])
        page.goto(f"{served.url}/#/topics/missing")
        expect(page.get_by_role("alert")).to_contain_text("There is no topic 'missing'")
        page.context.set_offline(True)
        expect(page.locator("#warnings")).to_contain_text("does not answer")
        page.context.set_offline(False)
        expect(page.locator("#warnings")).not_to_contain_text("does not answer")
        assert all(error.startswith("Failed to load resource") for error in watched.errors)
        watched.errors.clear()
