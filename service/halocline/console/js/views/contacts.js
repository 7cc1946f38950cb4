// The contact list, most urgent first.

import { bearingOf, distance, duration, kindOf, seconds, TITLES, vesselName } from "../contact.js";
import { bars, byId, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { pin, release } from "../selection.js";
import { state, view } from "../state.js";

const box = byId("contacts");

/** @param {Contact} contact */
function describe(contact) {
  const { stale, vessel, range_m, operator } = contact;
  const parts = [
    stale && "Stale",
    !(vessel && contact.label === "surface") && TITLES[kindOf(contact)],
    vessel && vesselName(vessel),
    range_m !== null && distance(range_m),
    operator?.known && "known",
    operator?.label && `you: ${operator.label}`,
    operator?.note,
  ];
  return parts.filter(Boolean).join(" · ");
}

const show = list(
  box,
  (/** @type {Contact} */ each) => each.id,
  ({ id }) => {
    const [shape, about, bearing, age] = [symbol(), make("span"), make("span", "bearing"), make("span", "age")];
    const [masses, fillMasses] = bars();
    const row = make("li", "", shape, make("div", "what", make("b", "", id), about), bearing, ...masses, age);
    Object.assign(row, { id: `contact-${id}`, role: "option", onclick: () => pin(id) });
    const fill = (/** @type {Contact} */ contact) => {
      for (const each of [row, shape]) mark(each, "data-kind", kindOf(contact));
      mark(row, "data-stale", !!contact.stale);
      mark(row, "aria-selected", id === state.contact?.id);
      setText(about, describe(contact));
      setText(bearing, bearingOf(contact));
      setText(age, duration(seconds(contact.time) - (state.births.get(id) ?? 0)).replace(/ (.).*/, "$1"));
      fillMasses(contact.belief);
    };
    return [row, fill];
  },
);

view(["picture", "contact"], () => {
  const { contacts } = state.picture;
  show(contacts);
  setText(byId("contact-count"), contacts.length ? String(contacts.length) : "");
  byId("contacts-none").hidden = contacts.length > 0;
  mark(box, "aria-activedescendant", state.contact ? `contact-${state.contact.id}` : "");
});

/** @param {number} step */
function move(step) {
  const { contacts } = state.picture;
  const next = contacts[contacts.findIndex((each) => each.id === state.contact?.id) + step] ?? state.contact;
  if (!next) return;
  pin(next.id);
  document.getElementById(`contact-${next.id}`)?.scrollIntoView({ block: "nearest" });
}

shortcut("Select a contact", { ArrowUp: () => move(-1), ArrowDown: () => move(1) });
shortcut("Follow the most urgent contact again", { Escape: release });
