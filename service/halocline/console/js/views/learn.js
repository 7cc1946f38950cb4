// Learning the selected contact, so that its craft is known by name whenever it is heard again.
// "Known" silences one contact. A contact that is learnt while it is marked so silences its craft too.

import { contactPath, request } from "../api.js";
import { byId, complain, setText } from "../dom.js";
import { hold, isMeant } from "../selection.js";
import { isHeld, state, view } from "../state.js";

const name = byId("craft-name", HTMLInputElement);
const button = byId("learn", HTMLButtonElement);
const known = byId("known", HTMLInputElement);

/** The contact that the field and the status are about. */
let shownId = "";
let busy = false;

/** What one click learns it as. @param {Contact} contact */
const usualName = (contact) => contact.known_as ?? contact.vessel?.name ?? contact.id;

const again = view(["contact", "session"], () => {
  const { contact } = state;
  if (!contact) return;
  if (contact.id !== shownId) {
    shownId = contact.id;
    name.value = "";
    setText(byId("learnt"), "");
  }
  name.placeholder = usualName(contact);
  byId("learn-fields", HTMLFieldSetElement).disabled = state.session.access !== "write";
  button.disabled = busy || !isHeld() || !!contact.packet;
  button.title = `Recognise this craft by its sound from now on${known.checked ? ", and raise no alarms for it" : ""}`;
});

/** @param {Contact} contact */
async function learn(contact) {
  const lesson = { name: name.value.trim() || usualName(contact), ...(known.checked && { alarm: false }) };
  const craft = await request(`${contactPath(contact.id)}/learn`, "POST", lesson);
  if (contact.id === shownId) setText(byId("learnt"), craft.alarm ? "Learnt" : "Learnt, no alarms");
}

name.onfocus = hold;
byId("learning").onsubmit = async (event) => {
  event.preventDefault();
  if (!state.contact || button.disabled || !isMeant()) return;
  busy = true;
  hold();
  name.blur();
  await learn(state.contact).catch(complain(`${state.contact.id} is not learnt.`));
  busy = false;
  again();
};
