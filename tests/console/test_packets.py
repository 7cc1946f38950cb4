import re

from playwright.sync_api import expect

from halocline import Client
from live import START, hosted
from thin import ais, dive, packets_of


def test_contacts_that_came_by_packet_say_how_old_they_are(page, tmp_path):
    (packet,) = packets_of(dive())
    with hosted(tmp_path) as server, Client(server.url) as client:
        server.service.worker.clock = lambda: START + 239 + 3000
        client.send(ais())
        client.flush()
        server.http.post("/ingest/packet", content=packet)
        page.goto(server.url)
        rows = ["52 min old · Underwater.*1:09", "50 min old · Dark ship", "50 min old · FERRY"]
        expect(page.get_by_role("option")).to_have_text([re.compile(row) for row in rows])
        expect(page.locator("#detail-facts")).to_contain_text("By packet, 52 min old: 12:01:39")
        expect(page.locator("#banner-text")).to_contain_text("is 50 min old")
