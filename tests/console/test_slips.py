"""What a hurried hand does: double clicks, held keys, and presses that come just as the page moves."""

import re

import pytest
from playwright.sync_api import expect

from browser import SMALLEST, look
from live import SHIP, VEHICLE, encounter, eventually, raise_alarm, raise_lesser, scan


@pytest.fixture(autouse=True)
def low_window(page):
    page.set_viewport_size(SMALLEST[0])


def remark(server, contact):
    said = server.http.get(f"/contacts/{contact}").json().get("operator") or {}
    return said.get("label"), said.get("note", ""), said.get("known", False)


def open_alarms(server):
    return [each["id"] for each in server.http.get("/alarms?acknowledged=false").json()["alarms"]]


def test_a_label_and_known_outlast_a_second_press_and_esc_keeps_a_note_from_being_saved(page, still, send):
    send(encounter(15))
    expect(page.locator("#detail-id")).to_have_text("alpha-2")
    page.locator("#own-label").get_by_role("button", name="Underwater").dblclick()
    page.keyboard.press("Space")
    for key in "2222kk":  # each repeats, as it is not let go
        page.keyboard.down(key)
    page.keyboard.press("n")
    page.keyboard.type("ours")
    page.keyboard.press("Enter")
    eventually(lambda: remark(still, "alpha-2") == ("underwater", "ours", True))

    page.locator("#note").fill("a slip")
    page.keyboard.press("Escape")
    expect(page.locator("#note")).to_have_value("ours")
    page.keyboard.press("Tab")
    expect(page.locator("#known-label")).to_have_css("outline-style", "solid")
    page.locator("#known-label").dblclick()
    page.keyboard.press("Space")
    page.keyboard.press("x")
    eventually(lambda: remark(still, "alpha-2") == (None, "ours", False))


def test_a_label_lands_on_no_contact_that_has_just_taken_the_selection_and_a_known_one_gives_way(page, still, send):
    selected = page.locator("#detail-id")
    send(scan(second, ship=(40.0, SHIP)) for second in range(5))
    expect(selected).to_have_text("alpha-1")
    page.locator("#own-label").hover()
    send(encounter(5, first=5))
    expect(page.locator("#contacts li").first).to_contain_text("alpha-2")
    assert look(page, "state.contact.id") == "alpha-1"

    page.mouse.move(0, 0)
    # The key goes down in the frame in which the selection moves, however slow the machine is.
    page.evaluate("""() => new MutationObserver(() =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }))
    ).observe(document.getElementById("detail-id"), { subtree: true, characterData: true })""")
    send(encounter(1, first=10))
    expect(page.locator("#toast")).to_contain_text("The selection has just moved to alpha-2, so nothing was changed")
    assert remark(still, "alpha-1") == remark(still, "alpha-2") == (None, "", False)

    still.http.put("/contacts/alpha-2/operator", json={"known": True}).raise_for_status()
    send(scan(second, ship=(40.0, SHIP), auv=(200.0, VEHICLE), near=(300.0, SHIP)) for second in range(11, 15))
    raise_alarm(still, "close_pass", "It will pass close.", "alpha-3")
    expect(page.get_by_role("option")).to_have_text([re.compile(f"^alpha-{number}") for number in (3, 2, 1)])
    expect(selected).to_have_text("alpha-3")


def test_a_double_click_acknowledges_one_alarm_which_can_be_undone_and_a_new_one_is_never_out_of_sight(
    page, still, send
):
    raise_lesser(still, 8)
    count, alarms = page.locator("#alarm-count"), page.locator("#alarms li")
    expect(count).to_have_text("8 open")
    page.locator(".acknowledge").first.dblclick(delay=60)
    expect(count).to_have_text("7 open")
    page.get_by_role("button", name="Undo").click()
    expect(count).to_have_text("8 open")
    assert len(open_alarms(still)) == 8

    alarms.last.scroll_into_view_if_needed()
    send(scan(second, **{f"auv {n}": (90.0 * n, VEHICLE) for n in range(4)}) for second in range(15))
    expect(count).to_have_text("12 open")
    expect(alarms.first).to_contain_text("Underwater")
    expect(alarms.first).to_be_in_viewport(ratio=0.99)
    raise_alarm(still, "dark", "It sends no AIS.", "alpha-9")
    more = page.get_by_role("button", name="↓ Dark ship · alpha-9, and")
    more.click()
    expect(alarms.filter(has_text="Dark ship")).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#alarms-more")).to_contain_text("↑ Underwater")

    page.get_by_role("button", name="Acknowledge others").dblclick(delay=60)
    expect(count).to_have_text("4 open")
    page.keyboard.press("u")
    expect(count).to_have_text("13 open")
