"""Learning a contact with one click."""

from playwright.sync_api import expect

from craft import auv, scans

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_contact_that_is_marked_known_is_learnt_as_raising_no_alarm(page, still, send):
    send(scans(auv(), 8))
    expect(page.locator("#craft-name")).to_have_attribute("placeholder", "alpha-1")
    page.check("#known")
    page.fill("#craft-name", MARKUP)
    page.click("#learn")
    expect(page.locator("#learnt")).to_have_text("Learnt, no alarms")

    send(scans(auv(), 8, first=8))
    expect(page.locator("#detail-facts")).to_contain_text(f"Known as {MARKUP}")
    expect(page.locator("#contacts")).to_contain_text(MARKUP)
    page.uncheck("#known")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("#contacts small")).to_have_text("known")  # the library still silences it
    expect(page.locator("main img")).to_have_count(0)
    still.http.delete(f"/library/{MARKUP}").raise_for_status()
