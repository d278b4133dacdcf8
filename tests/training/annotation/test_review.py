import http.client
import json
import os
import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from annotating import chat_server, on_map, write_avdn

from talkdown.perception.vocabulary import FEATURES
from talkdown_app.main import main
from talkdown_sim.scene import Scene
from talkdown_training.annotation import naming, review_server
from talkdown_training.annotation.cache import open_cache
from talkdown_training.annotation.episodes import Episodes
from talkdown_training.annotation.grounds import square
from talkdown_training.annotation.landmarks import Edit, Landmark, edited, read_edits
from talkdown_training.annotation.orthophoto import Orthophoto
from talkdown_training.annotation.pairs import read_pairs
from talkdown_training.annotation.proposals import Proposal
from talkdown_training.annotation.review import Review
from talkdown_training.annotation.review_server import ReviewServer
from talkdown_training.sites import load_site

BOX_EN = [[100, -80], [130, -80], [130, -60], [100, -60]]


@contextmanager
def page(subject):
    """Yields a function that makes a request of the review's server, and returns its status and body."""

    def request(name, body=None, secret=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
        method, body = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(
            method, f"/{secret or server.secret}/{name}", body, {"Content-Type": "application/json", **headers}
        )
        reply = connection.getresponse()
        return reply.status, json.load(reply) if "json" in reply.headers["Content-Type"] else reply.read()

    with (
        open_cache(subject.cache_path) as cache,
        ReviewServer(Review(subject, cache, read_edits(subject.edits_path))) as server,
    ):
        assert server.server_address[0] == "127.0.0.1"
        serving = threading.Thread(target=server.serve_until_done, daemon=True)
        serving.start()
        request.url = server.url
        yield request
        request("done", [])
        serving.join()


@pytest.fixture
def site(fakes, scene):
    assert main(["annotate", str(scene)]) == 0
    with Scene.open(scene) as opened:
        yield Orthophoto(opened)


def west_to_east(request):
    return [item["id"] for item in sorted(request("items")[1]["items"], key=lambda item: min(item["box_en"]))]


def kinds(scene):
    return [region.kind for region in sorted(load_site(scene).regions, key=lambda region: region.outline.centroid.x)]


def test_edits_reach_training_at_a_pause_and_survive_other_outlines_and_a_lost_cache(fakes, site, monkeypatch):
    monkeypatch.setattr(review_server, "_PAUSE_S", 0)
    with page(site) as request:
        first, pond, middle, *_ = west_to_east(request)
        changes = [
            {"action": "reject", "id": first},
            {"action": "keep", "id": pond, "kind": "swimming-pool"},
            {"action": "reject", "id": middle},
            {"action": "undo", "id": middle},
            {"action": "keep", "kind": "court", "box_en": BOX_EN},
        ]
        assert request("changes", changes)[0] == 200
        expected = ["swimming-pool", "building", "building", "court", "building"]
        for _ in range(2):  # The server looks at the time after each request.
            request("items")
        assert kinds(site.source) == expected
    site.cache_path.unlink()
    fakes.grown_px = 1
    assert main(["annotate", str(site.source)]) == 0
    assert kinds(site.source) == expected
    with page(site) as request:
        request("changes", [{"action": "undo", "id": first}])
    assert main(["annotate", str(site.source)]) == 0
    assert kinds(site.source) == ["building", *expected]


def test_rejecting_a_landmark_spares_its_overlapping_neighbour():
    roof, lawn = (Landmark(id=str(n), outline=[on_map(np.add(corner, n)) for corner in BOX_EN]) for n in (0, 2))
    rejected = {roof.id: Edit(before=roof, after=None)}
    assert edited([roof, lawn], rejected) == [lawn]
    assert edited([lawn], rejected) == []  # Alone, it is another model's outline of the same thing.


def test_corrections_teach_the_proposals_that_look_alike():
    rng = np.random.default_rng(0)
    vectors = np.repeat(np.eye(8)[:2], 20, axis=0) + rng.normal(0, 0.05, (40, 8))
    seen = (np.array(FEATURES) == "bare-ground") * 0.7 + (np.array(FEATURES) == "trees") * 0.3
    proposals = [Proposal(square(np.zeros(2), 15), 0.9, False, 0.6, seen)] * 40

    def named(known):
        likelihoods = naming.likelihoods(proposals, vectors, np.zeros((40, len(naming.KINDS))), known)
        return [naming.KINDS[index] for index in likelihoods.argmax(axis=1)]

    assert named({}) == ["bare-ground"] * 40
    assert named(dict.fromkeys(range(3), "trees")) == ["trees"] * 20 + ["bare-ground"] * 20


def test_a_pair_stays_where_a_person_moved_it(fakes, tmp_path):
    split = write_avdn(tmp_path, [("[INS] Go to the red roof.", [(0, 0), (60, -50)])])
    subject = Episodes(split, tmp_path / "train_images")

    def annotate(model, reply):
        with chat_server(lambda _body: reply) as (url, _):
            main(["annotate", str(split), "--language-endpoint", url, "--language-model", model, "--captions", "0"])

    annotate("one", "the red roof")
    with page(subject) as request:
        (item,) = request("items")[1]["items"]
        other = max(request("spares?episode=7__1_1")[1])
        assert request("changes", [{"action": "keep", "id": item["id"], "entity": ""}])[0] == 400
        assert request("changes", [{"action": "keep", "id": item["id"], "box_en": other}])[0] == 200
    annotate("another", "red roof")
    (pair,) = read_pairs(subject.output)["7__1_1"]
    assert pair.reviewed
    assert np.mean(pair.corners, axis=0) == pytest.approx(on_map([60, -50]), abs=1e-5)


def test_only_the_page_itself_is_served_and_bad_changes_save_nothing(site):
    with page(site) as request:
        reject = {"action": "reject", "id": west_to_east(request)[0]}
        assert request("")[0] == request("picture?east=0&north=0&side=50&px=64")[0] == 200
        for stranger in ({"secret": "guess"}, {"Origin": "http://site.example"}, {"Host": "site.example"}):
            assert request("items", **stranger)[0] == request("changes", [reject], **stranger)[0] == 403
        assert request("changes", [reject], **{"Content-Type": "text/plain"})[0] == 400
        assert request("picture?east=0&north=0&side=50&px=99999")[0] == request("../review.py")[0] == 400
        for bad in (
            {"action": "keep", "id": "unknown"},
            {"action": "keep", "kind": "court"},
            {"action": "keep", "kind": "castle", "box_en": BOX_EN},
            {"action": "keep", "kind": "court", "box_en": [[1, 1]] * 4},
            {"action": "keep", "kind": "court", "box_en": BOX_EN, "caption": "a" * 1001},
        ):
            assert request("changes", [reject, bad])[0] == 400
    assert not site.edits_path.exists()


@pytest.mark.slow
def test_the_page_in_a_browser_corrects_draws_and_shows_markup_as_text(site):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    markup, faults = '<img src="x"><b>shed</b>', []
    with page(site) as request, playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium, chromium_sandbox=os.geteuid() != 0).new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.goto(request.url)

        def saved(count):
            playwright.expect(tab.locator("#status")).to_contain_text(f"{count} reviewed", timeout=30_000)

        saved("0 of 5")
        tab.keyboard.press("x")
        tab.keyboard.press("2")
        saved("2 of 5")
        tab.fill("#caption", markup)
        tab.locator("figure").nth(3).click()
        saved("3 of 5")
        frame = tab.locator("#map").bounding_box()
        left, top, metre = frame["x"], frame["y"], frame["width"] / 100

        handle = tab.locator("circle").first.bounding_box()
        grip = np.array([handle["x"], handle["y"]]) + handle["width"] / 2
        tab.mouse.move(*grip)
        tab.mouse.down()
        tab.mouse.move(*(3 * grip - 2 * np.add([left, top], 50 * metre)), steps=2)
        tab.mouse.up()
        saved("4 of 5")
        tab.keyboard.press("n")
        for across_m, down_m in ((5, 5), (35, 5), (20, 15)):
            tab.mouse.click(left + across_m * metre, top + down_m * metre)
        saved("5 of 6")
        assert tab.locator("img, b").count() == 0
    rejected, renamed, described, resized, added = read_edits(site.edits_path).values()
    assert (rejected.after, renamed.after.kind, described.after.caption, faults) == (None, "trees", markup, [])
    before, after, drawn = (each.outline_en(site.ground()) for each in (resized.before, resized.after, added.after))
    assert after.area == pytest.approx(4 * before.oriented_envelope.area, rel=0.1)
    assert drawn.area == pytest.approx(300, rel=0.1)
