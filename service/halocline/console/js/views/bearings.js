// What the waterfall and the narrowband picture share: the bearing axis, and the contacts' symbols above it.

import { drawSymbol, rule, write } from "../canvas.js";
import { bearingsOf, degrees, kindOf, tagOf } from "../contact.js";
import { byId, mark } from "../dom.js";
import { Labels, square } from "../labels.js";
import { colours } from "../palette.js";
import { changed, state, view } from "../state.js";
import { CROWD, isProminent } from "./wedges.js";

export const MARGIN = { left: 16, right: 58, top: 21, bottom: 21 };
/** In pixels. Symbols that would cover one another stand this far apart. */
const HEAD_APART = 14;
/** How far a symbol fades on a bearing that is not the likeliest. */
const FADE = 0.5;

byId("centre").onclick = () => {
  state.leftDeg = 180 - state.leftDeg;
  changed("leftDeg");
};
view(["leftDeg"], () => mark(byId("centre"), "aria-pressed", state.leftDeg > 0));

/** @param {Box} box @param {number} bearingDeg */
export const bearingX = (box, bearingDeg) => box.x + (box.width * ((bearingDeg - state.leftDeg + 720) % 360)) / 360;

/** @param {Pen} pen @param {Box} box */
export function drawBearingAxis(pen, box) {
  const stepDeg = box.width > 460 ? 30 : box.width > 200 ? 60 : 90;
  for (let deg = 0; deg <= 360; deg += stepDeg) {
    const x = box.x + (box.width * deg) / 360;
    rule(pen, { ...box, x, width: 1 }, colours.text, deg % 90 ? 0.05 : 0.1);
    write(pen, degrees(deg + state.leftDeg).slice(0, 3), { x, y: box.y + box.height + 11 });
  }
}

/**
 * Draws a symbol on each bearing that fits a contact. It is faint on all but the likeliest.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Contact[]} contacts
 * @param {(contact: Contact) => number} [blindX] Where one with no bearing goes, if anywhere.
 * @returns {[string, Point][]} Where a click selects which contact.
 */
export function drawHeads(pen, box, contacts, blindX) {
  const y = box.y - 10;
  const heads = contacts.flatMap((contact) => {
    const xs =
      contact.bearing_deg === null && blindX ? [blindX(contact)] : bearingsOf(contact).map((deg) => bearingX(box, deg));
    return xs.map((x, rank) => ({ contact, at: { x, y }, rank }));
  });
  if (contacts.length <= CROWD) spread(heads.map((head) => head.at));
  heads.sort((a, b) => a.rank - b.rank);

  const labels = new Labels(pen, { x: 0, y: 0, width: pen.canvas.clientWidth, height: box.y });
  const tagged = heads.filter(({ contact }) => contacts.length <= CROWD || isProminent(contact));
  for (const { at } of tagged) labels.reserve(square(at, 10));
  for (const { contact, at, rank } of heads.toReversed()) {
    drawSymbol(pen, kindOf(contact), at, !rank && contact.id === state.contact?.id);
    if (rank) rule(pen, square(at, 13), colours.panel, FADE);
  }
  for (const { contact, at, rank } of tagged)
    labels.beside(tagOf(contact), at, contact.id === state.contact?.id ? 12 : 8, rank ? colours.dim : colours.text);
  return heads.map(({ contact, at }) => [contact.id, at]);
}

/** Moves points sideways until no two are too close. @param {Point[]} points */
function spread(points) {
  const ordered = points.toSorted((a, b) => a.x - b.x);
  // Pushing from the left and pushing from the right each keep them apart, and so does the mean of the two.
  const rightward = ordered.map(({ x }) => x);
  const leftward = [...rightward];
  for (let index = 1; index < ordered.length; index++) {
    const back = ordered.length - 1 - index;
    rightward[index] = Math.max(rightward[index], rightward[index - 1] + HEAD_APART);
    leftward[back] = Math.min(leftward[back], leftward[back + 1] - HEAD_APART);
  }
  for (const [index, point] of ordered.entries()) point.x = (rightward[index] + leftward[index]) / 2;
}
