// The contact list, most urgent first.

import {
  bearingOf,
  bearingsOf,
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
import { contactAgeS, listed, state, view } from "../state.js";
import { isKnown } from "../urgency.js";
import { chooseVessel } from "../vessels.js";

/** From here the service too says that the sources conflict. */
const CONFLICT = 0.5;

/** As in style/lists.css. */
const ROW_HEIGHT = 44;
/** Rows exist only in view and this far beyond, so that a long list costs no more than a short one. */
const SPARE_ROWS = 3;

const box = byId("contacts");
let port = { top: 0, height: 0 };
/** @type {Contact[]} */
let contacts = [];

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
    bearingsOf(contact).length > 2 && otherBearings(contact),
    contact.same_as && `with ${contact.same_as.join(", ")}`,
    operator?.note,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** A line array's two sides are as likely as each other. More bearings are listed below. @param {Contact} contact */
function bearings(contact) {
  const doubt = bearingsOf(contact).length > 2 ? "?" : ` ${otherBearings(contact)}`;
  return (bearingOf(contact) + doubt).trim();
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
    const remark = make("small", "", "", ownLabel);
    const [masses, fillMasses] = bars();
    const row = make("li", "", shape, make("b", "", id), make("div", "what", about, remark), bearing, ...masses, age);
    Object.assign(row, { id: `contact-${id}`, role: "option", onclick: () => pin(id) });
    const fill = (/** @type {Contact} */ contact) => {
      for (const each of [row, shape]) mark(each, "data-kind", kindOf(contact));
      mark(row, "aria-posinset", String(contacts.indexOf(contact) + 1));
      mark(row, "aria-setsize", String(contacts.length));
      mark(row, "data-stale", !!contact.stale);
      mark(row, "aria-selected", id === state.contact?.id);
      const { label, note } = contact.operator ?? {};
      setText(remark, isKnown(contact) ? "known" : label ? "label" : note ? "note" : "");
      mark(ownLabel, "data-kind", label ?? "");
      setText(about, describe(contact));
      mark(about, "title", describe(contact));
      setText(bearing, bearings(contact));
      setText(age, ageOf(contact));
      fillMasses(contact.belief);
    };
    return [row, fill];
  },
);

const again = view(["picture", "contact", "platforms", "remarks"], () => {
  contacts = listed();
  const first = Math.max(Math.min(Math.floor(port.top / ROW_HEIGHT), contacts.length) - SPARE_ROWS, 0);
  const near = contacts.slice(first, Math.ceil((port.top + port.height) / ROW_HEIGHT) + SPARE_ROWS);
  box.style.setProperty("--above", `${first * ROW_HEIGHT}px`);
  box.style.setProperty("--below", `${(contacts.length - first - near.length) * ROW_HEIGHT}px`);
  show(near);
  byId("contact-panel").style.setProperty("--rows", String(contacts.length));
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
  if (!contacts.length) return;
  const index = Math.min(
    Math.max(contacts.findIndex((each) => each.id === state.contact?.id) + step, 0),
    contacts.length - 1,
  );
  pin(contacts[index].id);
  box.scrollTop = Math.min(Math.max(box.scrollTop, (index + 1) * ROW_HEIGHT - port.height), index * ROW_HEIGHT);
}

shortcut("Select a contact", { ArrowUp: () => move(-1), ArrowDown: () => move(1) });
shortcut("Follow the most urgent contact again", {
  Escape() {
    release();
    chooseVessel(null);
  },
});
