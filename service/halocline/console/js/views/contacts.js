// The contact list, most urgent first.

import {
  bearingOf,
  clock,
  distance,
  duration,
  kindOf,
  otherBearings,
  seconds,
  TITLES,
  vesselName,
} from "../contact.js";
import { bars, byId, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { pin, release } from "../selection.js";
import { contactAgeS, state, view } from "../state.js";

/** From here the service too says that the sources conflict. */
const CONFLICT = 0.5;

/** As in style/lists.css. */
export const ROW_HEIGHT = 44;
/** Rows exist only in view and this far beyond, so that a long list costs no more than a short one. */
const SPARE_ROWS = 3;

const box = byId("contacts");
let port = { top: 0, height: 0 };

/** @param {Contact} contact */
function describe(contact) {
  const { stale, vessel, range_m, operator } = contact;
  const parts = [
    contact.packet ? `${duration(contactAgeS(contact))} old` : stale && "Stale",
    contact.known_as,
    (contact.conflict ?? 0) >= CONFLICT && "Conflict",
    !(vessel && contact.label === "surface") && TITLES[kindOf(contact)],
    vessel && vesselName(vessel),
    range_m !== null && distance(range_m),
    otherBearings(contact),
    operator?.note,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Minutes and seconds, for the first hour. @param {Contact} contact */
function ageOf({ id, time }) {
  const ageS = Math.max(seconds(time) - (state.births.get(id) ?? 0), 0);
  return ageS < 3600 ? clock(ageS).slice(ageS < 600 ? 4 : 3) : `${Math.floor(ageS / 3600)} h`;
}

const show = list(
  box,
  (/** @type {Contact} */ each) => each.id,
  ({ id }) => {
    const [shape, about, bearing, age] = [symbol(), make("span"), make("span", "bearing"), make("span", "age")];
    const ownLabel = symbol();
    const remark = make("small", "", "you", ownLabel);
    const [masses, fillMasses] = bars();
    const row = make("li", "", shape, make("div", "what", make("b", "", id, remark), about), bearing, ...masses, age);
    Object.assign(row, { id: `contact-${id}`, role: "option", onclick: () => pin(id) });
    const fill = (/** @type {Contact} */ contact) => {
      for (const each of [row, shape]) mark(each, "data-kind", kindOf(contact));
      mark(row, "aria-posinset", String(state.picture.contacts.indexOf(contact) + 1));
      mark(row, "aria-setsize", String(state.picture.contacts.length));
      mark(row, "data-stale", !!contact.stale);
      mark(row, "aria-selected", id === state.contact?.id);
      const { label, known, note } = contact.operator ?? {};
      setText(remark, known ? "known" : label ? "you" : note ? "note" : "");
      mark(ownLabel, "data-kind", label ?? "");
      setText(about, describe(contact));
      setText(bearing, bearingOf(contact) + (otherBearings(contact) && "?"));
      setText(age, ageOf(contact));
      fillMasses(contact.belief);
    };
    return [row, fill];
  },
);

const again = view(["picture", "contact", "platforms"], () => {
  const { contacts } = state.picture;
  const first = Math.max(Math.min(Math.floor(port.top / ROW_HEIGHT), contacts.length) - SPARE_ROWS, 0);
  const near = contacts.slice(first, Math.ceil((port.top + port.height) / ROW_HEIGHT) + SPARE_ROWS);
  box.style.setProperty("--above", `${first * ROW_HEIGHT}px`);
  box.style.setProperty("--below", `${(contacts.length - first - near.length) * ROW_HEIGHT}px`);
  show(near);
  setText(byId("contact-count"), contacts.length ? String(contacts.length) : "");
  byId("contacts-none").hidden = contacts.length > 0;
  mark(box, "aria-activedescendant", state.contact ? `contact-${state.contact.id}` : "");
});

function measure() {
  port = { top: box.scrollTop, height: box.clientHeight };
  again();
}

box.onscroll = measure;
new ResizeObserver(measure).observe(box);

/** @param {number} step */
function move(step) {
  const { contacts } = state.picture;
  if (!contacts.length) return;
  const index = Math.min(
    Math.max(contacts.findIndex((each) => each.id === state.contact?.id) + step, 0),
    contacts.length - 1,
  );
  pin(contacts[index].id);
  box.scrollTop = Math.min(Math.max(box.scrollTop, (index + 1) * ROW_HEIGHT - port.height), index * ROW_HEIGHT);
}

shortcut("Select a contact", { ArrowUp: () => move(-1), ArrowDown: () => move(1) });
shortcut("Follow the most urgent contact again", { Escape: release });
