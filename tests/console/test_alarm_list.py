from playwright.sync_api import expect

from live import comings, raise_lesser


def test_an_underwater_alarm_stays_on_top_is_updated_and_is_not_acknowledged_in_passing(page, still, send):
    scans = comings(3)
    send(scans[:15])
    top = page.locator("#alarms li").first
    expect(top).to_contain_text("Underwater · alpha-1")
    raise_lesser(still, 4)
    send(scans[15:])
    expect(top).to_contain_text("Underwater · alpha-3")
    expect(top).to_contain_text("12:00:10 to 12:01:19 · 3 times · 200°")
    expect(page.locator("#alarm-count")).to_have_text("5 open")

    page.get_by_role("button", name="Acknowledge others").click()
    expect(page.locator("#alarm-count")).to_have_text("1 open")
    expect(top).to_contain_text("Underwater")
    expect(top).to_have_attribute("data-open", "true")
