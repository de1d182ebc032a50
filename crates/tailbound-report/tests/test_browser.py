"""The reports in headless Chromium.

Needs pytest, playwright, `chromium` on the PATH, and the command: target/release/tailbound, or the
one that $TAILBOUND names. With $SCREENSHOTS set to a folder, pictures of each page go there.
"""

import csv
import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[3]
COMMAND = os.environ.get("TAILBOUND", ROOT / "target/release/tailbound")
MARKUP = [
    "</div><script>console.error('ran')</script>",
    "<img src=picture.png onerror=console.error(1)>",
    "</text>&amp;\"'<!--[<b>]",
    "../../=1+1",
]
PLAN = "--p 1.5 --norm 1 --gap 0.01 --start-ratio 1e30 --error 0.1 --criterion mean-error"
COMMANDS = {
    "check": ["check", *sorted(ROOT.glob("examples/stan/*.csv"))],
    "run": ["run", ROOT / "examples/force.toml", "--steps", "1e7"],
    "refusal": ["run", ROOT / "examples/no_mean.toml"],
    "plan": ["plan", *PLAN.split()],
}


def tailbound(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    assert path, "install chromium, and put it on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test on any console message, error or further request."""
    faults = []
    page = browser.new_page()
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def open_file(path):
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """The folder of a report on 66 variables, and their summaries by name."""
    folder, rng = tmp_path_factory.mktemp("many"), random.Random(1)
    laws = {f"theta[{i}]": lambda i=i: rng.gauss((i - 30) * 1.5, 1) for i in range(1, 61)}
    laws |= {name: lambda: rng.paretovariate(1.4) for name in MARKUP}
    laws |= {"ratio": lambda: rng.gauss(0, 1) / rng.gauss(0, 1), "unset": lambda: float("nan")}
    with (folder / "draws.csv").open("w", newline="") as file:
        rows = ([1 + row // 1000, *(law() for law in laws.values())] for row in range(2000))
        csv.writer(file).writerows([["chain", *laws], *rows])
    outputs = ["--report", folder / "report.html", "--figures", folder / "figures"]
    done = tailbound("check", folder / "draws.csv", "--format", "json", *outputs)
    return folder, {row["name"]: row for row in json.loads(done.stdout)["variables"]}


def names(page):
    return page.locator("#variables tbody th").all_text_contents()


@pytest.mark.parametrize("name", COMMANDS)
def test_pages_fit_every_screen(visit, tmp_path, name):
    done = tailbound(*COMMANDS[name], "--report", tmp_path / "report.html")
    assert done.returncode == (name == "refusal"), done.stderr
    page = visit(tmp_path / "report.html")
    assert page.locator("svg").count() == {"check": 9, "run": 4, "refusal": 0, "plan": 2}[name]
    cut_off = """[...document.querySelectorAll('svg text')].filter(text => {
        const [own, all] = [text, text.ownerSVGElement].map(part => part.getBoundingClientRect());
        return own.left < all.left - 1 || own.right > all.right + 1 || own.bottom > all.bottom + 1;
    }).map(text => text.textContent)"""
    paper = "getComputedStyle(document.body).backgroundColor"
    for width, scheme in [(1280, "light"), (1280, "dark"), (375, "light"), (375, "dark")]:
        page.set_viewport_size({"width": width, "height": 700})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(cut_off) == []
        assert (page.evaluate(paper) == "rgb(255, 255, 255)") == (scheme == "light")
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}-{scheme}.png", full_page=True)
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"


def test_the_table_sorts(visit, many):
    folder, summaries = many
    page = visit(folder / "report.html")
    worst_first = names(page)
    assert worst_first[:2] == ["unset", "ratio"] and len(worst_first) == 20
    page.get_by_role("button", name="Show more").click()
    assert sorted(names(page)) == sorted(summaries)

    def means():
        return [summaries[name]["mean"] for name in names(page) if name != "unset"]

    for is_descending in [False, True]:
        page.locator("thead").get_by_text("mean", exact=True).click()
        assert means() == sorted(means(), reverse=is_descending) and names(page)[-1] == "unset"
    page.locator("thead").get_by_text("variable", exact=True).click()
    assert [name for name in names(page) if "theta" in name] == list(summaries)[:60]
    page.get_by_role("button", name="Worst first").click()
    assert names(page)[:20] == worst_first


def test_the_table_filters(visit, many):
    folder, summaries = many
    page = visit(folder / "report.html")
    page.get_by_label("Filter by name").fill("THETA[6")
    assert sorted(names(page)) == ["theta[60]", "theta[6]"]
    page.get_by_label("Filter by verdict").select_option("non-finite draws")
    assert page.locator("#count").text_content() == "No variable matches"
    page.get_by_label("Filter by name").fill("")
    assert names(page) == ["unset"]
    page.get_by_label("Filter by verdict").select_option("*")
    assert set(names(page)) == {name for name, row in summaries.items() if row["warnings"]}
    page.get_by_role("link", name="ratio").click()
    assert page.locator(":target h2").text_content() == "ratio"


def test_names_stay_text(visit, many):
    folder, _ = many
    page = visit(folder / "report.html")
    assert set(MARKUP) <= set(names(page)) & set(page.locator("h2").all_text_contents())
    assert page.locator("script").count() == 1 and page.locator("img, b").count() == 0
    figures = [ElementTree.parse(path) for path in (folder / "figures").iterdir()]
    assert len(figures) == page.locator("svg").count()
    titles = {figure.findtext("{*}title") for figure in figures}
    assert {f"Traces of {name}" for name in MARKUP[2:]} <= titles


@pytest.mark.parametrize("flag", ["--report", "--figures"])
def test_a_forgotten_name_does_not_overwrite_a_chain(tmp_path, flag):
    chains = [Path(shutil.copy(path, tmp_path)) for path in COMMANDS["check"][1:]]
    before = chains[0].read_bytes()
    done = tailbound("check", flag, *chains)
    assert done.returncode == 2 and flag in done.stderr and chains[0].read_bytes() == before
