// Which contacts need the operator first.

import { poll, request } from "./api.js";
import { kindOf } from "./contact.js";
import { changed, state } from "./state.js";

const BY_KIND = { underwater: 4, dark: 3, surface: 0, uncertain: 0 };
/** One that has another alarm, such as a close pass, and one that would be urgent if it were not known. */
const [ALARMING, KNOWN] = [2, 1];
const LIBRARY_MS = 2000;

/** @type {string[]} The learnt craft that raise no alarms. */
let silenced = [];

poll(LIBRARY_MS, async () => {
  if (!state.picture.contacts.some((each) => each.known_as)) return;
  /** @type {{ craft: { name: string, alarm: boolean }[] }} */
  const { craft } = await request("library");
  silenced = craft.filter((each) => !each.alarm).map((each) => each.name);
  changed("remarks");
});

/** @param {Contact} contact */
export const isKnown = ({ operator, known_as }) => !!operator?.known || silenced.includes(known_as ?? "");

/** @returns {(contact: Contact) => number} Greater for the more urgent, as the alarms now stand. */
export function urgencies() {
  const lasting = [...state.alarms.values()].filter((each) => !each.acknowledged || !each.ended);
  const alarming = new Set(lasting.map((each) => each.contact));
  return (contact) => {
    const unknown = BY_KIND[kindOf(contact)] || (alarming.has(contact.id) ? ALARMING : 0);
    return isKnown(contact) ? Math.min(unknown, KNOWN) : unknown;
  };
}
