// The rows of the history. A row selects its contact, and in a replay it can go to its time.

import { bearingOf, clock, duration, kindOf, otherBearings, seconds, TITLES, vesselName, words } from "../contact.js";
import { byId, complain, list, make, mark, setText, symbol } from "../dom.js";
import { pin } from "../selection.js";
import { alarmClock, mayWrite, state, view } from "../state.js";
import { KINDS } from "./alarms.js";
import { seek } from "./replay.js";

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

/** @typedef {{ key: string | number, kind: string, contact: string | null, time: string, cells: string[] }} Entry */

/** @param {(string | false | null | undefined)[]} parts */
const joined = (parts) => parts.filter(Boolean).join(" · ");

/** @param {PastContact} contact @returns {Entry} */
function ofContact(contact) {
  const { id, first_time, time, vessel, operator, same_as } = contact;
  const held = state.picture.contacts.some((each) => each.id === id);
  const cells = [
    [id, ...same_as].join(", "),
    `${DAY.format(Date.parse(first_time))} ${clock(seconds(first_time))}`,
    joined([duration(seconds(time) - seconds(first_time)), held && "held"]),
    bearingOf(contact) + (otherBearings(contact) && "?"),
    joined([TITLES[kindOf(contact)], vessel && vesselName(vessel), contact.known_as]),
    joined([operator?.label && TITLES[operator.label], operator?.known && "Known", operator?.note]),
  ];
  return { key: id, kind: kindOf(contact), contact: id, time: first_time, cells };
}

/** @param {Alarm} alarm @returns {Entry} */
function ofAlarm(alarm) {
  const { id, contact, time, ended, count } = alarm;
  const [kind, title] = KINDS[alarm.kind] ?? ["warning", words(alarm.kind)];
  const cells = [
    title,
    `${DAY.format(Date.parse(time))} ${alarmClock(alarm, time)}`,
    joined([ended && duration(seconds(ended) - seconds(time)), count > 1 && `${count} times`]),
    alarm.acknowledged ? "Acknowledged" : "Open",
    alarm.message,
  ];
  return { key: id, kind, contact, time, cells };
}

/** @param {string} id Of a table's body. */
function table(id) {
  /** @type {Entry[]} */
  let shown = [];
  const show = list(
    byId(id),
    (/** @type {Entry} */ each) => each.key,
    (first) => {
      const [shape, name] = [symbol(), make("b")];
      const [, ...cells] = first.cells.map(() => make("td"));
      const go = make("button", "quiet", "Go to");
      const row = make("tr", "", make("th", "", make("button", "", shape, name)), ...cells, make("td", "go", go));
      const fill = (/** @type {Entry} */ { kind, contact, time, cells: texts }) => {
        mark(shape, "data-kind", kind);
        mark(row, "aria-current", !!contact && contact === state.contact?.id);
        for (const [index, each] of [name, ...cells].entries()) setText(each, texts[index]);
        row.onclick = () => contact && pin(contact).catch(complain("It cannot be shown."));
        go.onclick = () => seek(seconds(time));
        go.hidden = !(state.playback && mayWrite());
      };
      return [row, fill];
    },
  );
  view(["contact"], () => byId("history").hidden || show(shown));
  return (/** @type {Entry[]} */ entries) => {
    shown = entries;
    show(shown);
    return shown.length;
  };
}

const contactTable = table("history-contacts");
const alarmTable = table("history-alarms");

/** Each target once, in an order that does not change while it is held. @param {PastContact[]} contacts */
export function showContacts(contacts) {
  const covered = new Set();
  const targets = contacts
    .toSorted(
      (a, b) => seconds(a.first_time) - seconds(b.first_time) || a.id.localeCompare(b.id, "en", { numeric: true }),
    )
    .filter(({ id, same_as }) => {
      if (covered.has(id)) return false;
      for (const other of same_as) covered.add(other);
      return true;
    });
  return contactTable(targets.reverse().map(ofContact));
}

/** @param {Alarm[]} alarms */
export const showAlarms = (alarms) => alarmTable(alarms.map(ofAlarm));
