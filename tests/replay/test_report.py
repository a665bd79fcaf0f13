"""The report's limits, and the page in a real browser."""

import json
import re
import shutil
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins.browser import Browser
from stand_ins.runs import Hashing, run

from abot_core.errors import AbotError
from abot_policy.replay import album, report
from abot_policy.replay.replay import EVERYTHING

MARKUP = '</script><!--<img src="mark.png"> $script <b>&amp;</b> \u2028 "ü" ' + "long" * 40


def write(path, replayed, title="bag"):
    report.write_report(*replayed, title, path)
    return json.loads(re.search('application/json">(.*?)</script>', path.read_text())[1])


@given(sizes=st.lists(st.integers(0, 300), min_size=1, max_size=200))
def test_an_album_stays_in_its_budget_and_evenly_spaced(sizes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(album, "BUDGET", 2000)
        kept = album.Album(EVERYTHING)
        for k, size in enumerate(sizes):
            kept.offer(k, {"k": k, "data": "x" * size}.copy)
    assert sum(len(json.dumps(entry)) for entry in kept.entries) <= 2000
    assert [entry["k"] for entry in kept.entries] == list(range(0, len(sizes), kept.every))


def test_a_long_bag_is_thinned_but_keeps_its_stops_and_its_focus(replay, tmp_path, monkeypatch):
    monkeypatch.setattr(album, "BUDGET", 20_000)
    monkeypatch.setattr(report, "MAX_VALUES", 300)
    monkeypatch.setattr(report, "MAX_LISTED", 3)
    sizes = []
    for steps in (40, 400):
        log = run(Hashing(), range(steps), limited=range(3, steps, 3), stop="Too near.")
        data = write(path := tmp_path / f"{steps}.html", replay(log))
        sizes.append(path.stat().st_size)
        assert [each["kind"] for each in data["interventions"]] == ["limit", "limit", "stop"]
    assert sizes[1] < sizes[0] + 20_000
    assert data["film"][-1]["time"] > 30
    film = write(path, replay(log, focus=(20, 20.5)))["film"]
    assert [entry["time"] for entry in film] == pytest.approx(np.arange(200, 206) / 10)


def test_a_report_replaces_no_other_kind_of_file(tmp_path):
    with pytest.raises(AbotError, match=r"name of an \.html file"):
        report.require_writable(tmp_path / "bag.mcap")


class TestInChromium:
    @pytest.fixture(scope="class")
    @staticmethod
    def browser(tmp_path_factory):
        if not (program := shutil.which("chromium")):
            pytest.skip("the report's page needs a browser: apt-get install chromium")
        with closing(Browser(program, tmp_path_factory.mktemp("profile"))) as browser:
            yield browser

    @pytest.fixture(scope="class")
    @staticmethod
    def path(replay, tmp_path_factory):
        log = run(Hashing(), range(21), "first", 2**64 - 1, limited={6, 7})
        log += run(Hashing(), range(30, 51), MARKUP, stop=MARKUP)
        write(path := tmp_path_factory.mktemp("page") / "r.html", replay(log, ["", MARKUP]), MARKUP)
        return path

    @staticmethod
    def assert_quiet(browser, path):
        browser.evaluate("Promise.all([...document.images].map((i) => i.src && i.decode()))")
        assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")
        asked = {event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")}
        assert {url for url in asked if not url.startswith("data:")} == {path.as_uri()}

    def test_scrubbing_moves_the_pictures_and_all_is_drawn(self, browser, path):
        greys = """Promise.all([...document.querySelectorAll('.camera:first-child img')].map(
          async (image) => {
            await image.decode();
            const context = document.createElement('canvas').getContext('2d');
            context.drawImage(image, 0, 0);
            return context.getImageData(0, 0, 1, 1).data[0];
          }))"""
        browser.open(path)
        assert "12 of the 12 recorded chunks came again" in browser.text("#verdicts li")
        assert ": 0 of the 12" in browser.text("#verdicts li:last-child")
        browser.click("#interventions button")
        assert browser.text("#time") == "0.6 s"
        assert "limits changed elbow" in browser.text("#happening")
        assert browser.evaluate(greys) == pytest.approx([30, 40, 40, 40, 40], abs=1)
        browser.click("#scrub", 0.7)
        assert browser.text("#time") == "3.6 s"
        assert browser.evaluate(greys) == pytest.approx([180, 190, 190, 190, 190], abs=1)
        assert "hold still" in browser.text("#actions h3")
        assert str(2**64 - 1) in browser.text("#episodes")
        coloured = browser.evaluate("""
        [...document.querySelectorAll('.plot canvas:first-child')].map(
          (c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data
            .some((red, k, all) => k % 4 == 0 && [[10, 102], [194, 65]].some(
              ([r, g]) => Math.abs(red - r) + Math.abs(all[k + 1] - g) < 20)))""")
        assert coloured == [True] * (9 + 2) + [
            False,
            True,
        ]  # A or B is in all but the recorded latency.
        browser.click("#play")
        browser.evaluate(
            "new Promise(function wait(go) { cursor > 3.7 ? go() : setTimeout(wait, 20, go) })"
        )
        browser.evaluate("play(false)")  # Replacing a picture fails its decoding.
        self.assert_quiet(browser, path)

    def test_text_stays_text_and_a_narrow_page_fits(self, browser, path):
        browser.open(path, width=360)
        browser.click("#interventions tr:last-child button")
        assert browser.text("#instruction") == MARKUP
        for selector in ("#title", "#verdicts", "#happening", "#interventions", "#episodes"):
            assert MARKUP in browser.text(selector)
        assert browser.evaluate("document.documentElement.scrollWidth") == 360
        self.assert_quiet(browser, path)

    def test_one_step_without_a_dream_still_makes_a_page(self, browser, replay, tmp_path):
        write(path := tmp_path / "r.html", replay(run(Hashing(mode="direct"), range(1))))
        browser.open(path)
        assert browser.evaluate("document.images.length") == 2
        self.assert_quiet(browser, path)
