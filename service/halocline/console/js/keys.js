// Keyboard shortcuts. Each view names its own, and the help lists them.

import { byId, make } from "./dom.js";

/** @type {Map<string, () => void>} */
const actions = new Map();
/** @type {Record<string, string>} */
const CAPS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", " ": "Space", Escape: "Esc" };
const TYPING = "textarea, select, input:not([type=checkbox], [type=range])";
const PRESSED = "button, [type=checkbox]";
/** Only keys that move or zoom go on while they are held down. */
const REPEATING = /^(Arrow.*|[+-])$/;

/** @param {string} meaning @param {Record<string, () => void>} keys By `KeyboardEvent.key`, with capitals for Shift. */
export function shortcut(meaning, keys) {
  const caps = Object.keys(keys).map((key) => CAPS[key] ?? (/[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase()));
  byId("keys").append(make("dt", "", ...caps.map((cap) => make("kbd", "", cap))), make("dd", "", meaning));
  for (const [key, action] of Object.entries(keys)) actions.set(key, action);
}

addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (document.querySelector("dialog[open]")) return;
  if (target.matches(TYPING)) return event.key === "Escape" && target.blur();
  if (event.key === " " && target.matches(PRESSED)) return;
  // Caps Lock must not turn "acknowledge" into "acknowledge all".
  const action = actions.get(/^[a-z]$/i.test(event.key) && !event.shiftKey ? event.key.toLowerCase() : event.key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.test(event.key)) action();
});

// What was clicked does not keep the focus, or Space would press it again.
addEventListener(
  "click",
  ({ detail }) => {
    const focused = document.activeElement;
    if (detail && focused instanceof HTMLElement && focused.matches(PRESSED)) focused.blur();
  },
  { capture: true },
);
