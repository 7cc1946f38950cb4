// The operator's own label and note. They stand beside the machine's belief, and are saved as they are made.

import { contactPath, request } from "../api.js";
import { LABELS, TITLES } from "../contact.js";
import { byId, choice, complain, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { hold, isMeant } from "../selection.js";
import { changed, state, view } from "../state.js";
import { confirmMission } from "./session.js";

/** @type {(keyof Remark)[]} */
const FIELDS = ["label", "note", "known"];

const note = byId("note", HTMLTextAreaElement);
const known = byId("known", HTMLInputElement);

/** @typedef {Partial<Remark> & { note_was?: string }} Edit Only what was changed, so that no other console is undone. */

/** @type {Map<string, Edit>} What the service has not yet taken. It outlives a change of selection, or an outage. */
const drafts = new Map();
/** @type {{ id: string, edit: Edit, stored: Remark } | null} The last that it took, and what it made of it. */
let saved = null;
let saving = Promise.resolve();
/** @type {string | undefined} The draft's note when the operator last began to type. */
let typedOver;

/** @param {Remark | null | undefined} operator @returns {Remark} */
const storedOf = (operator) => ({ label: null, note: "", known: false, ...operator });

/** @param {Contact} contact @returns {Remark} */
const remarkOf = ({ id, operator }) => ({ ...storedOf(operator), ...drafts.get(id) });

/** @param {Partial<Remark>} change */
function edit(change) {
  if (!state.contact || state.session.access !== "write") return;
  const { id, operator } = state.contact;
  drafts.set(id, { ...("note" in change && { note_was: storedOf(operator).note }), ...drafts.get(id), ...change });
  hold();
}

/** @param {string} id @param {Edit} draft */
async function send(id, draft) {
  await confirmMission();
  const operator = await request(`${contactPath(id)}/operator`, "PATCH", draft);
  for (const each of [state.contact, ...state.picture.contacts]) if (each?.id === id) each.operator = operator;
  const later = drafts.get(id);
  if (later === draft) drafts.delete(id);
  else if (later && "note" in draft) later.note_was = draft.note;
  saved = { id, edit: draft, stored: storedOf(operator) };
  changed("contact", "remarks");
}

/** @param {Contact} contact */
function standing({ id, operator }) {
  if (drafts.has(id)) return "Not saved";
  if (saved?.id !== id) return "";
  const { edit, stored } = saved;
  if (FIELDS.some((name) => name in edit && storedOf(operator)[name] !== stored[name])) return "Changed elsewhere";
  return "note" in edit && edit.note !== stored.note ? "Saved with another's note" : "Saved";
}

/** One request at a time, so that the last edit is the one that stays. */
function save() {
  saving = saving.then(async () => {
    for (const [id, draft] of [...drafts]) await send(id, draft).catch(complain(`Your remark on ${id} is not saved.`));
  });
}

/** @param {Partial<Remark>} change */
function set(change) {
  if (isMeant()) edit(change);
  save();
}

function toggleKnown() {
  if (state.contact) set({ known: !remarkOf(state.contact).known });
  changed("contact");
}

function discardTyping() {
  const id = state.contact?.id ?? "";
  const { note: _, note_was, ...rest } = drafts.get(id) ?? {};
  if (typedOver !== undefined) edit({ note: typedOver });
  else if (Object.keys(rest).length) drafts.set(id, rest);
  else drafts.delete(id);
  changed("contact");
}

const showLabel = choice(
  "own-label",
  LABELS.map((label) => [/** @type {Label | null} */ (label), symbol(label), TITLES[label]]),
  (label) => set({ label }),
);

view(["contact", "session"], () => {
  if (!state.contact) return;
  const remark = remarkOf(state.contact);
  showLabel(remark.label);
  byId("unlabel", HTMLButtonElement).disabled = !remark.label;
  if (note.value !== remark.note) note.value = remark.note;
  known.checked = remark.known;
  setText(byId("saved"), standing(state.contact));
  byId("remark-fields", HTMLFieldSetElement).disabled = state.session.access !== "write";
});
view(["link"], () => state.link.open && save());

note.onfocus = () => {
  typedOver = drafts.get(state.contact?.id ?? "")?.note;
  hold();
};
note.oninput = () => edit({ note: note.value });
note.onblur = save;
note.onkeydown = (event) => {
  if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape") discardTyping();
  note.blur();
};
known.onchange = toggleKnown;
byId("known-label").onclick = (event) => event.detail < 2; // a double click counts once
byId("unlabel").onclick = () => set({ label: null });
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
shortcut("Label it surface, underwater or uncertain; clear that", {
  ...Object.fromEntries(LABELS.map((label, index) => [index + 1, () => set({ label })])),
  x: () => set({ label: null }),
});
shortcut("Known: it raises no more alarms", { k: toggleKnown });
shortcut("Write a note. Enter saves it, and Esc does not", { n: () => isMeant() && note.focus() });
