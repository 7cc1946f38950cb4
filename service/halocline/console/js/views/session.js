// Signing in, and which mission the page is on. The service puts the token into a cookie that no script can read.

import { Refusal, request, sleep } from "../api.js";
import { byId, complain, setText } from "../dom.js";
import { changed, state, view } from "../state.js";

const RETRY_MS = 1000;

/** Returns once this page may read. */
export async function signIn() {
  /** @type {Session | null} */
  let session = null;
  while (!session) session = await request("session").catch(() => sleep(RETRY_MS));
  state.session = session.access === "none" ? await askForToken(session) : session;
  changed("session");
  const signOut = byId("sign-out");
  for (const each of [signOut, byId("token-hint")]) each.hidden = !state.session.token_required;
  signOut.onclick = () =>
    request("session", "DELETE").then(() => location.reload(), complain("You are still signed in."));
}

/** Another mission may have taken the port. Nothing that the page holds applies to that one, so it starts again. */
export async function confirmMission() {
  const { mission } = await request("session");
  if (mission?.key === state.session.mission?.key) return;
  location.reload();
  throw new Error("The service now has another mission.");
}

view(["link"], () => state.link.open && confirmMission().catch(() => {}));

/** @param {Session} session @returns {Promise<Session>} */
function askForToken({ token_places }) {
  for (const [level, place] of Object.entries(token_places)) setText(byId(`${level}-place`), place);
  const dialog = byId("sign-in", HTMLDialogElement);
  const token = byId("token", HTMLInputElement);
  dialog.onclose = () => dialog.showModal();
  dialog.showModal();
  return new Promise((resolve) => {
    byId("sign-in-form").onsubmit = async (event) => {
      event.preventDefault();
      try {
        resolve(await request("session", "POST", { token: token.value }));
        dialog.remove();
      } catch (error) {
        setText(byId("sign-in-error"), error instanceof Refusal ? error.message : "The service did not answer.");
        token.select();
      }
    };
  });
}
