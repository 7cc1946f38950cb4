// Alarms: those that are open first, then by priority, then the newest.

import { request } from "../api.js";
import { clock, seconds, words } from "../contact.js";
import { byId, complain, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { takeAlarm } from "../link.js";
import { pin, showPlatform } from "../selection.js";
import { mayWrite, state, view } from "../state.js";

/** The rest move up as these are acknowledged. */
const SHOWN = 30;
/** Each kind's symbol and title. @type {Record<string, [string, string]>} */
const KINDS = {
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
function details({ contact, message, time, count, ended }) {
  const rest =
    contact && message.includes(contact)
      ? message
          .slice(message.indexOf(contact) + contact.length)
          .replace(/^( at|:) /, "")
          .replace(": ", " · ")
      : message;
  const when = clock(seconds(time)) + (ended ? ` to ${clock(seconds(ended))}` : "");
  return [when, ...(count > 1 ? [`${count} times`] : []), rest].join(" · ");
}

/** @param {Alarm[]} alarms */
async function acknowledge(alarms) {
  try {
    for (const { id } of alarms) takeAlarm(await request(`alarms/${id}/acknowledge`, "POST"));
  } catch (error) {
    complain("The alarm is still open.")(/** @type {Error} */ (error));
  }
}

const show = list(
  byId("alarms"),
  (/** @type {Alarm} */ each) => each.id,
  (first) => {
    const [kind, title] = KINDS[first.kind] ?? ["warning", words(first.kind)];
    const heading = make("b");
    const text = make("span");
    const what = make("button", "what", heading, text);
    const button = Object.assign(make("button", "acknowledge", "Acknowledge"), { onclick: () => acknowledge([first]) });
    const item = make("li", "", symbol(kind), what, button);
    item.dataset.kind = kind;
    const fill = (/** @type {Alarm} */ alarm) => {
      const { contact, platform, acknowledged } = alarm;
      setText(heading, contact ? `${title} · ${contact}` : title);
      setText(text, details(alarm));
      mark(what, "title", alarm.message);
      what.onclick = () =>
        contact ? pin(contact).catch(complain("It cannot be shown.")) : platform && showPlatform(platform);
      mark(item, "data-open", !acknowledged);
      Object.assign(button, { hidden: !!acknowledged, disabled: !mayWrite() });
    };
    return [item, fill];
  },
);

const all = byId("acknowledge-all", HTMLButtonElement);

view(["alarms", "link", "session"], () => {
  const count = open().length;
  show(ranked().slice(0, SHOWN));
  setText(byId("alarm-count"), count ? `${count} open` : state.alarms.size ? "all acknowledged" : "");
  byId("alarms-none").hidden = state.alarms.size > 0;
  setText(all, inBulk().length < count ? "Acknowledge others" : "Acknowledge all");
  Object.assign(all, { hidden: count < 2, disabled: !mayWrite() });
});

all.onclick = () => acknowledge(inBulk());
shortcut("Acknowledge the top alarm, or all (underwater ones last)", {
  a: () => acknowledge(open().slice(0, 1)),
  A: () => acknowledge(inBulk()),
});
