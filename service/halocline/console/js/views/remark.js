// The operator's own label and note. They stand beside the machine's belief, and are saved as they are made.

import { contactPath, request } from "../api.js";
import { LABELS, TITLES } from "../contact.js";
import { byId, choice, complain, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { changed, state, view } from "../state.js";

const form = byId("remark");
const note = byId("note", HTMLInputElement);
const known = byId("known", HTMLInputElement);

/** @type {Map<string, Remark>} What the service has not yet taken. It outlives a change of selection, or an outage. */
const drafts = new Map();
/** @type {string | null} */
let savedId = null;
let saving = Promise.resolve();

/** @param {Contact} contact @returns {Remark} */
function remarkOf({ id, operator }) {
  return (
    drafts.get(id) ?? { label: operator?.label ?? null, note: operator?.note ?? "", known: operator?.known ?? false }
  );
}

/** @param {Partial<Remark>} change */
function edit(change) {
  if (!state.contact || state.session.access !== "write") return;
  drafts.set(state.contact.id, { ...remarkOf(state.contact), ...change });
  hold();
}

/** The selection must not move on under the operator's hands. */
function hold() {
  state.pinned = true;
  changed("contact");
}

/** @param {string} id @param {Remark} draft */
async function send(id, draft) {
  const path = `${contactPath(id)}/operator`;
  const operator = await (draft.label || draft.note || draft.known
    ? request(path, "PUT", draft)
    : request(path, "DELETE"));
  for (const each of [state.contact, ...state.picture.contacts]) if (each?.id === id) each.operator = operator;
  if (drafts.get(id) === draft) drafts.delete(id);
  savedId = id;
  changed("contact");
}

/** One request at a time, so that the last edit is the one that stays. */
function save() {
  saving = saving.then(async () => {
    for (const [id, draft] of [...drafts]) await send(id, draft).catch(complain(`Your remark on ${id} is not saved.`));
  });
}

/** Choosing the label that is set takes it off. @param {Label | null} label */
function toggle(label) {
  if (state.contact) edit({ label: remarkOf(state.contact).label === label ? null : label });
  save();
}

const showLabel = choice(
  "own-label",
  LABELS.map((label) => [/** @type {Label | null} */ (label), symbol(label), TITLES[label]]),
  toggle,
);

view(["contact", "session"], () => {
  if (!state.contact) return;
  const { id } = state.contact;
  const remark = remarkOf(state.contact);
  showLabel(remark.label);
  if (note.value !== remark.note) note.value = remark.note;
  known.checked = remark.known;
  setText(byId("saved"), drafts.has(id) ? "Not saved" : id === savedId ? "Saved" : "");
  byId("remark-fields", HTMLFieldSetElement).disabled = state.session.access !== "write";
});
view(["link"], () => state.link.open && save());

note.onfocus = hold;
note.oninput = () => edit({ note: note.value });
note.onblur = save;
known.onchange = () => {
  edit({ known: known.checked });
  save();
};
form.onsubmit = (event) => {
  event.preventDefault();
  note.blur();
};
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
shortcut(
  "Label it surface, underwater or uncertain",
  Object.fromEntries(LABELS.map((label, index) => [index + 1, () => toggle(label)])),
);
shortcut("Write a note; Enter saves it", { n: () => note.focus() });
