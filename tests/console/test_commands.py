"""The two commands that serve the console with something to show."""

import re

import httpx
from playwright.sync_api import expect

from browser import look
from live import eventually, spawned, write_mission


def test_the_demo_tells_its_story(page, tmp_path):
    with spawned("demo", "--speed", 8, cwd=tmp_path) as demo:
        page.goto(demo.url)
        expect(page.locator("footer")).to_contain_text("no label, note or history is kept", use_inner_text=True)
        contacts, alarms = page.get_by_role("option"), page.locator("#alarms li b")
        eventually(lambda: look(page, "state.picture.contacts.filter((each) => each.vessel).length") >= 2, 60)
        began = eventually(lambda: look(page, "state.rows[0]?.time"))
        name = look(page, "state.picture.contacts.find((each) => each.vessel).vessel.name")
        expect(contacts.filter(has_text=name)).to_have_attribute("data-kind", "surface")
        story = [re.compile("^Underwater"), re.compile("^Dark ship")]
        expect(alarms).to_have_text(story)
        expect(page.locator("#detail-verdict")).to_contain_text("Underwater")
        expect(page.locator("#health")).to_contain_text(re.compile(r"AIS\s*stopped"))

        contacts.filter(has_text=name).click()
        expect(page.locator("#demon-note")).to_contain_text("rpm")
        page.locator("#demon").click()
        expect(page.locator("#demon-reset")).to_be_visible()
        with page.expect_websocket(lambda socket: "sound=true" in socket.url) as listening:
            page.get_by_role("button", name="Listen").click()
        assert len(listening.value.wait_for_event("framereceived")) > 16_000

        eventually(lambda: look(page, "state.rows.length") > 100, 60)
        expect(alarms).to_have_text(story)
        expect(page.locator("#contacts li[data-kind=underwater]")).to_have_count(1)

        raised = look(page, "[...state.alarms.values()].map((each) => Date.parse(each.time) / 1000)")
        assert max(raised) - began < 60


def test_a_replay_pauses_seeks_and_changes_speed(page, tmp_path):
    with spawned("replay", write_mission(tmp_path / "sea"), "--serve", cwd=tmp_path) as replay:
        slowest = {"speed": 0.1}  # so that it has not ended, however long the page takes to load
        httpx.patch(f"{replay.url}/replay", json=slowest, trust_env=False, timeout=60).raise_for_status()
        page.goto(replay.url)
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#link")).to_have_text("Replay paused")
        start = int(page.locator("#seek").get_attribute("min"))

        for second, shown in ((25, "12:00:25"), (15, "12:00:15")):
            page.locator("#seek").fill(str(start + second))
            expect(page.locator("#clock-time")).to_have_text(re.compile(shown[:-1]))
            eventually(lambda second=second: abs(look(page, "state.rows.at(-1)?.time ?? 0") - start - second) <= 1)
            expect(page.locator("#link")).to_have_text("Replay paused")
        ages_s = [httpx.get(f"{replay.url}/platforms", trust_env=False).json()["platforms"][0]["age_s"]]
        page.wait_for_timeout(1000)
        ages_s.append(httpx.get(f"{replay.url}/platforms", trust_env=False).json()["platforms"][0]["age_s"])
        assert ages_s == [0, 0], "a pause stops the service's clock too, so nothing goes stale"

        page.get_by_role("button", name="30×").click()
        page.get_by_role("button", name="Play", exact=True).click()
        expect(page.locator("#link")).to_have_text("Replay ended")
        expect(page.locator("#clock-time")).to_have_text(re.compile("12:00:(29|30)"))
