// Elements. Whatever comes from the service goes in as text, never as markup.

import { LABELS, percent } from "./contact.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`The page has no fitting #${id}.`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} [className]
 * @param {(Node | string)[]} children
 */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Writes only what has changed, which spares layout and keeps a text selection. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (!(element.firstChild instanceof Text)) element.textContent = text;
  else if (element.firstChild.data !== text) element.firstChild.data = text;
}

/** @param {Element} element @param {string} name @param {string | boolean} value */
export function mark(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/** @param {string} [kind] */
export function symbol(kind = "") {
  const element = make("i", "symbol");
  element.dataset.kind = kind;
  return element;
}

/**
 * Keeps a child for each item, so that focus and scrolling survive an update.
 * @template T
 * @param {HTMLElement} parent
 * @param {(item: T) => string | number} keyOf
 * @param {(item: T) => [HTMLElement, (item: T) => void]} build Gives an element, and the way to fill it.
 * @returns {(items: T[]) => void}
 */
export function list(parent, keyOf, build) {
  /** @type {Map<string | number, [HTMLElement, (item: T) => void]>} */
  let rows = new Map();
  return (items) => {
    const next = new Map(items.map((item) => [keyOf(item), rows.get(keyOf(item)) ?? build(item)]));
    for (const [key, [element]] of rows) if (!next.has(key)) element.remove();
    let place = parent.firstElementChild;
    for (const [element] of next.values()) {
      if (element === place) place = element.nextElementSibling;
      else parent.insertBefore(element, place);
    }
    for (const item of items) next.get(keyOf(item))?.[1](item);
    rows = next;
  };
}

/**
 * A row of buttons of which one is pressed.
 * @template T
 * @param {string} id
 * @param {[T, ...(Node | string)[]][]} options Each value, and what its button shows.
 * @param {(value: T) => void} choose
 * @returns {(value: T) => void} Shows which is chosen.
 */
export function choice(id, options, choose) {
  const buttons = options.map(([value, ...content]) =>
    Object.assign(make("button", "", ...content), { type: "button", onclick: () => choose(value) }),
  );
  byId(id).append(...buttons);
  return (value) => {
    for (const [index, button] of buttons.entries()) mark(button, "aria-pressed", options[index][0] === value);
  };
}

/** Bars for S, U and Ω, and the way to fill them. @returns {[HTMLElement[], (belief: Belief) => void]} */
export function bars() {
  const elements = LABELS.map((label) => {
    const bar = make("span", "bar", "", make("i"));
    bar.dataset.kind = label;
    return bar;
  });
  const fill = (/** @type {Belief} */ belief) => {
    for (const [index, bar] of elements.entries()) {
      const share = belief[LABELS[index]];
      if (bar.textContent === percent(share)) continue;
      setText(bar, percent(share));
      mark(bar, "data-leads", share >= 0.5);
      /** @type {HTMLElement} */ (bar.lastChild).style.width = `${percent(share)}%`;
    }
  };
  return [elements, fill];
}

/** @typedef {[name: string, value: string | false | 0 | null | undefined]} Fact One with no value is left out. */

/** Names and values that run on like words, and so are never cut off. @param {HTMLElement} parent */
export function facts(parent) {
  const show = list(
    parent,
    (/** @type {Fact} */ [name]) => name,
    ([name]) => {
      const value = make("span");
      return [make("span", "", make("small", "", name), " ", value, " "), ([, text]) => setText(value, String(text))];
    },
  );
  return (/** @type {Fact[]} */ all) => show(all.filter(([, value]) => value));
}

/** @param {string} text */
export function say(text) {
  const toast = byId("toast");
  setText(toast, text);
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => {
    toast.hidden = true;
  }, TOAST_MS);
}

/** Says that an action of the operator's came to nothing. @param {string} what @returns {(error: Error) => void} */
export const complain = (what) => (error) =>
  say(`${what} ${error.name === "Error" ? error.message : "The service did not answer."}`);
