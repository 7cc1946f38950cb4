// Alarms: those that are open first, then by priority, then the newest.

import { request } from "../api.js";
import { words } from "../contact.js";
import { byId, complain, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { takeAlarm } from "../link.js";
import { pin, showPlatform } from "../selection.js";
import { alarmClock, mayWrite, state, view } from "../state.js";

/** The rest move up as these are acknowledged. */
const SHOWN = 30;
/** After a press, or after the rows have moved, the buttons rest this long: what is under the hand is another alarm. */
const REST_MS = 600;
const UNDO_MS = 30_000;
/** In pixels. A row is in sight when its title is. */
const TITLE_HEIGHT = 24;
/** Each kind's symbol and title. @type {Record<string, [string, string]>} */
export const KINDS = {
  underwater: ["underwater", "Underwater"],
  close_pass: ["warning", "Close pass"],
  dark: ["dark", "Dark ship"],
  conflict: ["warning", "Conflict"],
  miswired: ["warning", "Miswired array"],
  feed_dead: ["bad", "Feed lost"],
  falling_behind: ["warning", "Falling behind"],
  disk_full: ["bad", "Disk full"],
  damaged: ["bad", "Damaged file"],
  platform_in_use: ["bad", "Two senders"],
};

const box = byId("alarms");
const all = byId("acknowledge-all", HTMLButtonElement);
const undoButton = byId("undo", HTMLButtonElement);
const more = byId("alarms-more");

let restUntilMs = 0;
/** @type {{ alarms: Alarm[], untilMs: number }} What this console acknowledged last. */
let undoable = { alarms: [], untilMs: 0 };
/** @type {Alarm[]} As last drawn. */
let shown = [];
/** @type {Map<number, { row: Element, arrow: string }>} By id, the rows that are out of sight. */
const hidden = new Map();

const ranked = () =>
  [...state.alarms.values()].sort(
    (a, b) => +!!a.acknowledged - +!!b.acknowledged || (a.acknowledged ? 0 : a.priority - b.priority) || b.id - a.id,
  );
const open = () => ranked().filter((each) => !each.acknowledged);

/** An underwater alarm is never acknowledged in passing, along with lesser ones. */
function inBulk() {
  const lesser = open().filter((each) => each.priority > 1);
  return lesser.length ? lesser : open();
}

/** A contact's message starts as the title does, and goes on with where it was and why. @param {Alarm} alarm */
function details(alarm) {
  const { contact, message, time, count, updated, ended } = alarm;
  const heard = updated && !ended ? ` at ${alarmClock(alarm, updated)}` : ""; // the bearing is the last update's
  const rest =
    contact && message.includes(contact)
      ? message
          .slice(message.indexOf(contact) + contact.length)
          .replace(/^: /, "")
          .replace(/^ at (.*?): /, `$1${heard} · `)
      : message;
  const when = alarmClock(alarm, time) + (ended ? ` to ${alarmClock(alarm, ended)}` : "");
  return [when, ...(count > 1 ? [`${count} times`] : []), rest].join(" · ");
}

/** @param {Alarm} alarm */
const lookOf = ({ kind }) => KINDS[kind] ?? ["warning", words(kind)];

/** @param {Alarm} alarm */
const titleOf = (alarm) => lookOf(alarm)[1] + (alarm.contact ? ` · ${alarm.contact}` : "");

/** @param {Alarm[]} alarms @param {"POST" | "DELETE"} method */
async function send(alarms, method) {
  for (const { id } of alarms) takeAlarm(await request(`alarms/${id}/acknowledge`, method));
}

/** @param {Alarm[]} alarms */
function acknowledge(alarms) {
  if (!alarms.length || !mayWrite()) return;
  undoable = { alarms, untilMs: performance.now() + UNDO_MS };
  setTimeout(again, UNDO_MS);
  send(alarms, "POST").catch(complain("The alarm is still open."));
}

function undo() {
  if (performance.now() < undoable.untilMs) send(undoable.alarms, "DELETE").catch(complain("It stays acknowledged."));
  undoable.untilMs = 0;
  again();
}

function rest() {
  restUntilMs = performance.now() + REST_MS;
  setTimeout(again, REST_MS + 1);
}

/** @param {() => void} action @returns {(event: MouseEvent) => void} */
const pressing = (action) => (event) => {
  event.stopPropagation();
  if (event.detail > 1 || performance.now() < restUntilMs) return; // a busy page may handle a double click slowly
  rest();
  action();
};

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target: row, isIntersecting, boundingClientRect, rootBounds } of entries) {
      const id = Number(row.getAttribute("data-id"));
      if (isIntersecting) hidden.delete(id);
      else hidden.set(id, { row, arrow: boundingClientRect.top < (rootBounds?.top ?? 0) ? "↑" : "↓" });
    }
    again();
  },
  { root: box, rootMargin: `0px 0px -${TITLE_HEIGHT}px` },
);

const show = list(
  box,
  (/** @type {Alarm} */ each) => each.id,
  (first) => {
    const [kind] = lookOf(first);
    const [heading, text] = [make("b"), make("p")];
    const button = make("button", "acknowledge", "Acknowledge");
    button.onclick = pressing(() => acknowledge([first]));
    const item = make("li", "", button, make("button", "what", symbol(kind), heading), text);
    Object.assign(item.dataset, { kind, id: first.id });
    watcher.observe(item);
    const fill = (/** @type {Alarm} */ alarm) => {
      const { contact, platform, acknowledged } = alarm;
      setText(heading, titleOf(alarm));
      setText(text, details(alarm));
      item.onclick = () =>
        contact ? pin(contact).catch(complain("It cannot be shown.")) : platform && showPlatform(platform);
      mark(item, "data-open", !acknowledged);
      mark(button, "aria-disabled", performance.now() < restUntilMs);
      Object.assign(button, { hidden: !!acknowledged, disabled: !mayWrite() });
    };
    return [item, fill];
  },
);

/** A new alarm brings the list back to its top, where the most urgent are. */
function showRows() {
  const next = ranked().slice(0, SHOWN);
  const wasOpen = new Set(shown.filter((each) => !each.acknowledged).map((each) => each.id));
  const scrolls = next.some((each) => !each.acknowledged && !wasOpen.has(each.id)) && box.scrollTop > 0;
  if (scrolls || shown.some((each, index) => each.id !== next[index]?.id)) rest();
  shown = next;
  show(shown);
  for (const [id, { row }] of hidden) {
    if (row.isConnected) continue;
    watcher.unobserve(row);
    hidden.delete(id);
  }
  if (scrolls) box.scrollTop = 0;
}

/** The list's foot names the newest of the open alarms that are out of sight. */
function showHidden() {
  const listed = new Set(shown.map((each) => each.id));
  const [newest, ...others] = open()
    .filter(({ id }) => hidden.has(id) || !listed.has(id))
    .sort((a, b) => b.id - a.id);
  more.hidden = !newest;
  if (!newest) return;
  const { row, arrow } = hidden.get(newest.id) ?? { row: box.lastElementChild, arrow: "↓" };
  mark(more, "data-kind", lookOf(newest)[0]);
  setText(more, `${arrow} ${titleOf(newest)}${others.length ? `, and ${others.length} more` : ""}`);
  more.onclick = () => row?.scrollIntoView({ block: "nearest" });
}

const again = view(["alarms", "link", "session"], () => {
  const count = open().length;
  showRows();
  showHidden();
  setText(byId("alarm-count"), count ? `${count} open` : state.alarms.size ? "all acknowledged" : "");
  byId("alarms-none").hidden = state.alarms.size > 0;
  setText(all, inBulk().length < count ? "Acknowledge others" : "Acknowledge all");
  Object.assign(all, { hidden: count < 2, disabled: !mayWrite() });
  undoButton.hidden = performance.now() >= undoable.untilMs;
  for (const each of [all, undoButton]) mark(each, "aria-disabled", performance.now() < restUntilMs);
});

all.onclick = pressing(() => acknowledge(inBulk()));
undoButton.onclick = pressing(undo);
shortcut("Acknowledge the top alarm, or all (underwater ones last); undo", {
  a: () => acknowledge(open().slice(0, 1)),
  A: () => acknowledge(inBulk()),
  u: undo,
});
