from playwright.sync_api import expect

from halocline import Client
from live import comings, encounter, hosted, raise_lesser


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


def test_the_console_is_not_live_while_a_platform_is_missing_until_that_is_retired(page, tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        client.send(encounter(2, "bravo"))
    with hosted(tmp_path) as server, Client(server.url) as client:
        now = server.service.worker.clock()
        for passed_s, second in ((0, 0), (20, 1)):
            server.service.worker.clock = lambda passed_s=passed_s: now + passed_s
            client.send(encounter(1, first=second))
            client.flush()
        page.goto(server.url)
        expect(page.locator("#link")).to_have_text("Feed lost")
        expect(page.locator("#banner")).to_contain_text("No sound from bravo")
        page.get_by_role("button", name="Retire bravo").click()
        expect(page.locator("#link")).to_have_text("Live")
        expect(page.locator("#platforms")).to_have_text("alpha")


def test_the_clock_is_that_of_the_shown_platform_though_another_is_hours_ahead(page, tmp_path):
    with hosted(tmp_path) as server, Client(server.url) as client:
        now = server.service.worker.clock()
        server.service.worker.clock = lambda: now
        client.send(encounter(2) + encounter(2, "bravo", first=7200))
        client.flush()
        page.goto(server.url)
        for platform, shown in (("bravo", "14:00:01"), ("alpha", "12:00:01")):
            page.locator("#platforms").get_by_role("button", name=platform).click()
            expect(page.locator("#clock-time")).to_have_text(shown)
