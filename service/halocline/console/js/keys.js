// Keyboard shortcuts. Each view names its own, and the help lists them.

import { byId, make } from "./dom.js";

/** @type {Map<string, () => void>} */
const actions = new Map();
/** @type {Record<string, string>} */
const CAPS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", " ": "Space", Escape: "Esc" };
const TYPING = "input:not([type=checkbox], [type=range])";

/** @param {string} meaning @param {Record<string, () => void>} keys By `KeyboardEvent.key`, with capitals for Shift. */
export function shortcut(meaning, keys) {
  const caps = Object.keys(keys).map((key) => CAPS[key] ?? (/[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase()));
  byId("keys").append(make("dt", "", ...caps.map((cap) => make("kbd", "", cap))), make("dd", "", meaning));
  for (const [key, action] of Object.entries(keys)) actions.set(key, action);
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (
    event.defaultPrevented ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    document.querySelector("dialog[open]")
  )
    return;
  if (target.matches(TYPING)) return event.key === "Escape" && target.blur();
  if (event.key === " " && target.matches("button, [type=checkbox]")) return;
  // Caps Lock must not turn "acknowledge" into "acknowledge all", nor may a key that is held down.
  const letter = /^[a-z]$/i.test(event.key);
  const action = actions.get(letter && !event.shiftKey ? event.key.toLowerCase() : event.key);
  if (!action || (letter && event.repeat)) return;
  event.preventDefault();
  action();
});
