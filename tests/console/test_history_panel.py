"""Looking back over a watch, after a restart."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import SMALLEST, look
from halocline import Client
from live import SHIP, encounter, eventually, hosted, scan, ship, stop_clock


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    """Alpha hears a tone at 437 Hz. Two hours later, bravo holds a ship and a vehicle, and then another ship."""
    data = tmp_path_factory.mktemp("watch")
    with hosted(data) as server, Client(server.url) as client:
        client.send(ship(0, 14))
        client.send([*encounter(40, "bravo", 7200), *(scan(n, "bravo", late=(90.0, SHIP)) for n in range(7240, 7250))])
        client.flush()
        client.request("PUT", "/contacts/alpha-1/operator", {"note": "Ærøskøbing ferry, <b>by eye</b>"})
    with hosted(data) as server:
        stop_clock(server)
        yield server


def downloaded(page, name):
    with page.expect_download() as download:
        page.locator("#history").get_by_text(name, exact=True).click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_a_note_on_a_contact_that_never_alarmed_is_found_with_its_gram_and_evidence(page, watch):
    page.goto(watch.url)
    page.get_by_role("button", name="History").click()
    rows = page.locator("#history-contacts tr")
    expect(rows.locator("th")).to_have_text(["bravo-4", "bravo-3", "bravo-2", "alpha-1"])
    page.get_by_label("Search").fill("FERRY æRØ")
    expect(rows).to_have_text([re.compile("alpha-1.*1 Jun 12:00.*070°.*ferry, <b>by eye</b>")])
    rows.click()
    expect(page.locator("#note")).to_have_value(re.compile("ferry"))
    expect(page.locator("#sources th")).to_contain_text(["LOFAR", "DEMON"])
    eventually(lambda: look(page, "state.spectra.length") > 5)
    part, cells = look(page, "[state.spectra.at(-1).parts[0], [...state.spectra.at(-1).body]]")
    assert 0 <= 437 - np.argmax(cells[: part["cells"]]) * part["step_hz"] < part["step_hz"]
    (row,) = csv.DictReader(downloaded(page, "CSV").splitlines())
    assert (row["id"], row["operator_note"][:10]) == ("alpha-1", "Ærøskøbing")

    for size in SMALLEST:
        page.set_viewport_size(size)
        for part in ("#history-contacts tr", "#history-close", "#history-span", "#lofar", "#alarms li", "#help-open"):
            expect(page.locator(part).first).to_be_in_viewport(ratio=0.99)


def test_contacts_and_alarms_are_filtered_by_kind_platform_and_span(page, watch):
    page.goto(watch.url)
    expect(page.locator("#alarms li").first).to_be_visible()
    page.keyboard.press("h")
    names, panel = page.locator("#history-contacts th"), page.locator("#history")
    for label, choice, found in (
        ("Kind", "Underwater", ["bravo-3"]),
        ("Kind", "Labelled or noted", ["alpha-1"]),
        ("Kind", "All contacts", ["bravo-4", "bravo-3", "bravo-2", "alpha-1"]),
        ("Platform", "alpha", ["alpha-1"]),
        ("Platform", "All platforms", ["bravo-4", "bravo-3", "bravo-2", "alpha-1"]),
    ):
        panel.get_by_label(label).select_option(label=choice)
        expect(names).to_have_text(found)
    panel.get_by_label("Span").select_option(label="Between…")
    panel.get_by_label("From").fill("2026-06-01T13:00")
    page.locator("#history-to").fill("2026-06-01T15:00")
    expect(names).to_have_text(["bravo-4", "bravo-3", "bravo-2"])
    report = downloaded(page, "Report")
    assert ("bravo" in report, "alpha" in report) == (True, False)

    panel.get_by_role("button", name="Alarms").click()
    alarm = page.locator("#history-alarms tr")
    expect(alarm).to_have_text([re.compile("Underwater.*14:00:10.*Open.*bravo-3 at 200°")])
    alarm.click()
    expect(page.locator("#detail-id")).to_have_text("bravo-3")
    assert [each["contact"] for each in csv.DictReader(downloaded(page, "CSV").splitlines())] == ["bravo-3"]
    page.locator("#history-to").fill("2026-06-01T13:30")
    expect(page.locator("#history-none")).to_have_text("Nothing fits this search.")
    panel.get_by_role("button", name="Report").click()
    expect(page.locator("#toast")).to_contain_text("nothing to report")
