"""Two operators at one service, and one target that two platforms hold."""

import re

from playwright.sync_api import expect

from browser import LAPTOP
from live import SHIP, VEHICLE, encounter, fixed, scan


def test_two_consoles_on_one_contact_keep_all_that_each_has_entered(browser, page, still, send):
    send(encounter())
    with browser.new_context(viewport=LAPTOP) as context:
        other = context.new_page()
        other.goto(still.url)
        for each, text in ((page, "a diver"), (other, "bubbles seen")):
            expect(each.locator("#detail-id")).to_have_text("alpha-2")
            each.locator("#note").fill(text)
        page.locator("#known").check()
        expect(other.locator("#known")).to_be_checked()
        expect(other.locator("#note")).to_have_value("bubbles seen")
        other.locator("#note").press("Enter")
        expect(other.locator("#saved")).to_have_text("Saved with another's note")
        other.keyboard.press("3")
        expect(page.locator("#own-label [aria-pressed=true]")).to_have_text("Uncertain")
        expect(page.locator("#note")).to_have_value("a diver | bubbles seen")
        page.keyboard.press("2")
        expect(other.locator("#saved")).to_have_text("Changed elsewhere")
    said = still.http.get("/contacts/alpha-2").json()["operator"]
    assert (said["label"], said["note"], said["known"]) == ("underwater", "a diver | bubbles seen", True)


def test_a_remark_covers_a_cross_fixed_target_and_a_contact_that_joins_it_later(page, still, send):
    send(fixed(range(10), SHIP, ["alpha"]))
    page.locator("#known").check()
    expect(page.locator("#saved")).to_have_text("Saved")
    send(fixed(range(10, 60), SHIP))
    expect(page.locator("#detail-facts")).to_contain_text("Same as bravo-2")
    expect(page.locator("#contacts").get_by_role("option")).to_have_count(1)
    page.keyboard.press("2")
    expect(page.locator("#own-label [aria-pressed=true]")).to_have_text("Underwater")
    expect(page.locator("#saved")).to_have_text("Saved")

    send([scan(60), *fixed(range(60, 150), VEHICLE, ["bravo"])])
    (left,) = still.http.get("/contacts").json()["contacts"]
    assert (left["id"], left["label"]) == ("bravo-2", "underwater")
    assert (left["operator"]["label"], left["operator"]["known"]) == ("underwater", True)
    assert still.http.get("/alarms").json()["alarms"] == []
    expect(page.get_by_role("option")).to_have_text([re.compile("bravo-2.*known")])
    page.keyboard.press("h")
    expect(page.locator("#history-contacts th")).to_have_text(["alpha-1, bravo-2"])
