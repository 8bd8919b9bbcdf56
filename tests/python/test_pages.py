"""Reports and sites, in headless Chromium."""

import json
import re
import shutil
from html import unescape
from pathlib import Path

import metavox
import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

NAME = '</script><img src=x onerror=alert(1)> =1+1 "it\'s" 疼痛 ../x'


def literature(count=60):
    """Two kinds of paper, on the left and on the right."""
    random = np.random.default_rng(1)
    rows = []
    for i in range(count):
        side = i % 2
        paper = {
            "study": f"../{i}",
            "title": NAME if i == 0 else ["pain heat", "reward money"][side] + f" {i}",
            "authors": f"{NAME}; Author {'ABCDE'[i % 5]}" if i == 0 else f"Author {'ABCDE'[i % 5]}; Writer {i // 10}",
            "task": [NAME, "reward"][side],
            "subjects": 20,
            "space": "MNI",
        }
        foci = np.round(random.normal([80 * side - 40, 0, 5], 5, (4, 3)), 1)
        rows += [paper | dict(zip("xyz", focus, strict=True)) for focus in foci]
    return pd.DataFrame(rows)


def find(browser, selector):
    return browser.find_element("css selector", selector)


def until(browser, test):
    WebDriverWait(browser, 60, 0.02).until(lambda _: test())


def visit(browser, page):
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(Path(page).resolve().as_uri())
    until(browser, lambda: not browser.find_elements("css selector", ":is(#slices, #scene):not([data-ready])"))
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert asked
    assert not browser.find_elements("css selector", "img")
    return {address for address in asked if not address.startswith(("data:", "blob:"))}


def place(browser):
    return [float(find(browser, f"#{axis}").get_property("value")) for axis in "xyz"]


def test_the_viewer_goes_where_it_is_sent(browser):
    result = metavox.ale("pain.txt", permutations=200)
    page = result.folder / "report.html"
    assert page.stat().st_size < 5e6
    assert visit(browser, page) == {page.as_uri()}
    peaks = result.tables["clusters"]
    assert place(browser) == list(peaks.loc[0, ["x", "y", "z"]])
    coronal = find(browser, "#slices canvas:nth-child(2)")
    before = browser.execute_script("return arguments[0].toDataURL()", coronal)

    find(browser, "#table-clusters tr:nth-child(4) td").click()
    until(browser, lambda: place(browser) == list(peaks.loc[2, ["x", "y", "z"]]))
    assert float(find(browser, "#value").text.split()[0]) == round(peaks.z_value[2], 2)
    assert browser.execute_script("return arguments[0].toDataURL()", coronal) != before

    # The left of the picture is the left of the brain, and the cerebellar cluster is drawn there.
    ActionChains(browser).move_to_element_with_offset(coronal, -coronal.size["width"] // 4, 0).click().perform()
    assert place(browser)[0] == pytest.approx(-38, abs=1.5)
    warm_columns = """const c = arguments[0], found = [];
        const d = c.getContext('2d').getImageData(0, 0, c.width, c.height).data;
        for (let i = 0; i < d.length; i += 4) if (d[i] - d[i + 2] > 60) found.push(i / 4 % c.width / c.width);
        return found"""
    assert peaks.x[2] < -20
    assert 0 < max(browser.execute_script(warm_columns, coronal)) < 0.45

    scene = find(browser, "#scene canvas")
    before = browser.execute_script("arguments[0].scrollIntoView(); return arguments[0].toDataURL()", scene)
    assert find(browser, "#scene span").location["x"] < find(browser, "#scene span:nth-of-type(2)").location["x"]
    ActionChains(browser).drag_and_drop_by_offset(scene, 100, 0).perform()
    assert browser.execute_script("return arguments[0].toDataURL()", scene) != before
    text = find(browser, "body").text
    for part in ["Null distributions", "Contributions", result.notes[0], result.methods[:60]]:
        assert part in text
    assert browser.get_log("browser") == []


def test_every_analysis_has_a_report_that_can_be_made_again(browser, scratch):
    table = literature()
    table.assign(study=NAME + table.study).to_csv("t.csv", index=False)
    foci = scratch / "t.csv"
    quick = {"voxel_size": 4, "permutations": 40}
    groups = {"a": foci, "select_a": "task = reward", "b": foci, "select_b": "not task = reward"}
    ale = metavox.ale(foci, output_space="talairach", correction="tfce", **quick)
    nmf = metavox.factor("nmf", foci, components=2, voxel_size=4, ranks=[2, 3], hierarchy=True)
    results = [
        ale,
        nmf,
        metavox.mkda(foci, voxel_size=4, permutations=0),
        metavox.kda(foci, voxel_size=4, permutations=5),
        metavox.kde(foci, **quick),
        metavox.scale("pain.txt", background=[foci, "pain.txt"], **quick),
        metavox.coactivation(foci, sphere=[40, 0, 5, 8], **quick),
        *(metavox.contrast(method=method, **groups, **quick) for method in ["ale", "chi2", "kde"]),
        metavox.conjunction(ale, ale),
        metavox.terms(foci, voxel_size=4),
        metavox.decode(foci, sphere=[40, 0, 5, 8]),
        metavox.mixture(foci, "pain.txt", components=2, voxel_size=4),
        metavox.outliers(table.assign(label=NAME), voxel_size=4),
        metavox.factor("nmf", foci, on="words", components=2),
        metavox.factor("kmeans", np.random.default_rng(1).random((30, 4)), components=3),
        metavox.loadings(foci, from_=nmf),
        metavox.related(foci, row=2, voxel_size=4),
        metavox.segregation(foci, sphere=[0, 0, 5, 60], components=2, keep_sides=True, permutations=50, peelings=0),
        metavox.effects(pd.DataFrame({"study": [NAME, "b", "c"], "yi": [1, 2, 0], "vi": [1, 0.5, 0.2]})),
        metavox.graph("coauthors", foci),
        metavox.project("sammon", nmf),
        metavox.project("fourier", table.assign(label=table.task), classify="tree", two_way=True, subsamples=2),
    ]
    for result in results:
        page = result.folder / "report.html"
        made = page.read_bytes()
        assert len(made) < 5e6
        assert str(scratch).encode() not in made
        assert visit(browser, page) == {page.as_uri()}, result.summary
        assert find(browser, "h2 + figure svg").size["height"] > 50, result.summary
        page.unlink()
        metavox.report(result)
        assert page.read_bytes() == made, result.summary
    visit(browser, ale.folder / "report.html")
    assert NAME in find(browser, "#table-contributions").get_property("textContent")


def test_a_report_can_be_left_out_and_added_later():
    result = metavox.ale("pain.txt", permutations=0, output="out", no_report=True)
    assert not Path("out/report.html").exists()
    metavox.report(result)
    assert "No correction was made" in Path("out/report.html").read_text()
    metavox.ale("pain.txt", permutations=0, output="out", force=True)
    with pytest.raises(metavox.InputError, match="not a finished result"):
        metavox.report(".")


@pytest.mark.parametrize("method", ["fourier", "radviz", "pca"])
def test_the_tour_shows_what_its_weights_would_give(browser, method):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 5)), columns=[NAME, *"bcde"])
    table["label"] = [NAME, "other"] * 15
    result = metavox.project(method, table, scale="range")
    visit(browser, result.folder / "report.html")
    tour = find(browser, "#tour")

    def points():
        return np.array(tour.get_property("points"))

    start = points()
    np.testing.assert_allclose(start, result.tables["points"][["x", "y"]], atol=1e-4)
    assert NAME in find(browser, "#weights").text
    picture = browser.execute_script("return arguments[0].toDataURL()", tour)
    find(browser, "#weights label:nth-child(2) input").send_keys(Keys.HOME)
    assert browser.execute_script("return arguments[0].toDataURL()", tour) != picture
    if method != "pca":  # Whose axes would be fitted anew.
        expected = metavox.project(method, table, scale="range", weights=[1, -1, 1, 1, 1]).tables["points"]
        np.testing.assert_allclose(points(), expected[["x", "y"]], atol=1e-4)

    find(browser, "#play").click()
    until(browser, lambda: find(browser, "#weights input").get_property("value") != "1")
    find(browser, "#reset").click()
    np.testing.assert_array_equal(points(), start)
    assert browser.get_log("browser") == []


def pages_of(folder):
    return {str(path.relative_to(folder)): path for path in Path(folder).rglob("[!.]*") if path.is_file()}


def test_a_site_has_no_dead_link_and_finds_any_name(browser, scratch):
    metavox.import_(literature(), output="corpus.h5")
    ontology = pd.DataFrame({"term": [NAME, "reward", "unused"], "parent": ["left", "right", "right"]})
    site = metavox.site("corpus.h5", output="site", ontology=ontology, components=2, title=NAME).resolve()
    assert sorted(path.name for path in scratch.iterdir()) == ["corpus.h5", "pain.txt", "site"]
    pages = pages_of(site)
    assert all(re.fullmatch(r"(\w+/)?[a-z0-9]+\.\w+", name) for name in pages)
    reached = {site / "index.html"}
    for page in site.rglob("*.html"):
        for address in re.findall(r'(?:href|src|action)="([^"]*)"', page.read_text()):
            if not address.startswith(("https:", "data:")):
                reached.add((page.parent / unescape(address)).resolve())
    assert reached == set(pages.values())

    for section in ["papers", "authors", "terms", "regions", "components"]:
        for page in [site / section / "index.html", min((site / section).iterdir())]:
            assert all(address.startswith(site.as_uri()) for address in visit(browser, page))
        assert find(browser, "figure svg")
    visit(browser, site / "index.html")
    find(browser, "input").send_keys("疼痛 </SCRIPT>", Keys.ENTER)
    until(browser, lambda: browser.find_elements("css selector", "#found li"))
    assert find(browser, "#count").text == "3 found"
    find(browser, "#found li:last-child a").click()
    assert find(browser, "h1").text == NAME
    related = [link.text for link in browser.find_elements("css selector", ".related a")]
    assert len(related) == 8
    assert all(title.startswith("pain heat") for title in related)
    assert browser.get_log("browser") == []


def test_a_rebuild_redoes_only_what_changed(command):
    def build(table, folder="site"):
        table.to_csv("t.csv", index=False)
        counts = re.search(
            r"(\d+) experiments? compared; (\d+) files? written", command(f"site t.csv -o {folder}").stdout
        )
        return int(counts[1]), int(counts[2])

    table = literature(200)
    assert build(table)[0] == 200
    assert build(table) == (0, 0)
    Path("site/papers/mine.html").write_text("mine")
    min(Path("site/authors").iterdir()).write_text("<!doctype html")
    assert build(table) == (0, 1)
    compared, written = build(table.replace("reward money 7", "Another title"))
    assert compared == 0
    assert 0 < written < len(pages_of("site")) / 4

    changed = pd.concat([table[table.study != "../5"], literature(202).tail(8)])
    assert 2 <= build(changed)[0] < 40
    build(changed, "fresh")
    Path("site/papers/mine.html").unlink()
    rebuilt, fresh = pages_of("site"), pages_of("fresh")
    assert rebuilt.keys() == fresh.keys()
    assert [name for name in fresh if fresh[name].read_bytes() != rebuilt[name].read_bytes()] == []

    shutil.copytree("site/papers", "other")
    assert "is not a site" in command("site t.csv -o other", check=False).stderr
