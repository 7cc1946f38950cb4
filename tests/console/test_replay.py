"""A replay in a real Chromium. What each second holds is tested in tests/api/test_playback.py."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from browser import look
from live import SHIP, START, VEHICLE, eventually, replayed, scan, write_recording

# A browser fires no `change` for a thumb that is let go where it was taken, which no mouse hits to the second.
BACK_UNCHANGED = """(slider, time) => {
    slider.valueAsNumber = time;
    const swallow = (event) => event.stopPropagation();
    addEventListener("change", swallow, { capture: true });
    addEventListener("click", () => removeEventListener("change", swallow, { capture: true }), { once: true });
}"""


def mission(folder, mass, seconds=600):
    """A ship, with a second target from 00:05 to 03:00."""
    target = {"target": (200.0, mass)}
    return write_recording(
        folder, (scan(n, ship=(40.0, SHIP), **target if 5 <= n < 180 else {}) for n in range(seconds))
    )


def seek(page, second):
    page.locator("#seek").fill(str(int(START + second)))
    expect(page.locator("#clock-time")).to_have_text(f"12:{second // 60:02}:{second % 60:02}")


def test_a_replay_has_one_truth_which_outlasts_it_and_is_not_another_missions(page, tmp_path):
    alarms, dive = page.locator("#alarms li"), mission(tmp_path / "dive", VEHICLE)
    with replayed(dive, tmp_path) as replay:
        page.goto(replay.url)
        expect(page.locator("#mission")).to_have_text("dive")
        expect(page.locator("#replay-end")).to_have_text("12:09:59")  # the data's time, and not the recorder's
        seek(page, 560)
        expect(alarms).to_contain_text(["12:00:15 to 12:02:59"])
        eventually(lambda: look(page, "state.rows.length") == 561)
        seek(page, 60)
        page.get_by_role("option", name="alpha-2").click()
        page.locator("#note").fill("ours")
        page.locator("#note").press("Enter")
        expect(page.locator("#saved")).to_have_text("Saved")
        for key, shown in (("ArrowRight", "12:01:30"), ("ArrowLeft", "12:01:00")):
            page.keyboard.press(key)
            expect(page.locator("#clock-time")).to_have_text(shown)
            expect(page.get_by_role("option", selected=True)).to_contain_text("ours")
        expect(alarms).to_have_count(1)
        expect(alarms).not_to_contain_text("12:02:59")
        page.keyboard.press("a")
        expect(alarms).to_have_attribute("data-open", "false")

        slider = page.locator("#seek").bounding_box()
        thumb = slider["x"] + slider["width"] / 10 + 6, slider["y"] + slider["height"] / 2
        page.mouse.move(*thumb)
        page.mouse.down()
        page.mouse.move(thumb[0] + 200, thumb[1])
        page.locator("#seek").evaluate(BACK_UNCHANGED, START + 60)
        page.mouse.up()
        replay.http.patch("/replay", json={"time": "2026-06-01T12:00:03Z"})
        expect(page.locator("#replay-start")).to_have_text("12:00:03")
        expect(alarms).to_have_count(0)

    port = urlsplit(replay.url).port
    with replayed(mission(tmp_path / "harbour", SHIP, 70), tmp_path, port):
        expect(page.locator("#mission")).to_have_text("harbour")
        seek(page, 60)
        expect(page.get_by_role("option", name="alpha-2")).not_to_contain_text("ours")
        expect(page).to_have_title("harbour · Halocline")
        expect(alarms).to_have_count(0)

    with replayed(dive, tmp_path, port):
        expect(page.locator("#mission")).to_have_text("dive")
        page.keyboard.press("h")
        page.locator("#history tr", has_text="ours").get_by_role("button", name="Go to").click()
        expect(page.locator("#clock-time")).to_have_text("12:00:05")
        expect(page.locator("#note")).to_have_value("ours")
        seek(page, 60)
        expect(alarms).to_have_attribute("data-open", "false")
