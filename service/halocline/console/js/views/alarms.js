// Alarms: those that are open first, and of those, underwater first.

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
  dark: ["dark", "Dark ship"],
  conflict: ["warning", "Conflict"],
  miswired: ["bad", "Miswired array"],
  feed_dead: ["bad", "Feed lost"],
  falling_behind: ["warning", "Falling behind"],
  disk_full: ["bad", "Disk full"],
};

/** @param {Alarm} alarm */
const rank = (alarm) => (alarm.acknowledged ? 0 : alarm.kind === "underwater" ? 2 : 1);
const ranked = () => [...state.alarms.values()].sort((a, b) => rank(b) - rank(a) || b.id - a.id);
const open = () => ranked().filter((each) => !each.acknowledged);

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
  (alarm) => {
    const { contact, platform, message } = alarm;
    const [kind, title] = KINDS[alarm.kind] ?? ["warning", words(alarm.kind)];
    // A contact's message starts as the title does, and goes on with where it was and why.
    const rest = contact
      ? message
          .slice(message.indexOf(contact) + contact.length)
          .replace(/^( at|:) /, "")
          .replace(": ", " · ")
      : message;
    const heading = make("b", "", contact ? `${title} · ${contact}` : title);
    const what = make("button", "what", heading, make("span", "", `${clock(seconds(alarm.time))} · ${rest}`));
    what.title = message;
    what.onclick = () =>
      contact ? pin(contact).catch(complain("It cannot be shown.")) : platform && showPlatform(platform);
    const button = Object.assign(make("button", "acknowledge", "Acknowledge"), { onclick: () => acknowledge([alarm]) });
    const item = make("li", "", symbol(kind), what, button);
    item.dataset.kind = kind;
    const fill = (/** @type {Alarm} */ { acknowledged }) => {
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
  Object.assign(all, { hidden: count < 2, disabled: !mayWrite() });
});

all.onclick = () => acknowledge(open());
shortcut("Acknowledge the top alarm, or all", {
  a: () => acknowledge(open().slice(0, 1)),
  A: () => acknowledge(open()),
});
