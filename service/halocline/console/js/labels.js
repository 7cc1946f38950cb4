// Words on a plot.

import { line, rule, within, write } from "./canvas.js";
import { colours } from "./palette.js";

const HEIGHT = 13;
/** Where a label may stand from its point, the best first: to the right or left, and up or down. */
const SIDES = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
  [1, 1],
  [1, -1],
  [-1, 1],
  [-1, -1],
];
/** In pixels. A label with no room at its point stands so much further off, on a leader. */
const LEADERS = [0, 14, 28];

/** @param {Point} at @param {number} side */
export const square = ({ x, y }, side) => ({ x: x - side / 2, y: y - side / 2, width: side, height: side });

/** @param {Box} a @param {Box} b */
export const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Labels that never cover one another. Those that come first have the right of way. */
export class Labels {
  /** @type {Box[]} */
  #taken = [];

  /** @param {Pen} pen @param {Box} bounds */
  constructor(pen, bounds) {
    this.pen = pen;
    this.bounds = bounds;
  }

  /** Keeps labels off something that is drawn. @param {Box} box */
  reserve(box) {
    this.#taken.push(box);
  }

  /** Writes to the right of a point, or else to its left. @param {string} text @param {Point} at @param {number} gap @param {string} colour */
  beside(text, at, gap, colour) {
    const width = this.#widthOf(text);
    SIDES.slice(0, 2).some((side) => this.#write(text, boxAt(at, side, gap, width), colour));
  }

  /** Writes on any side of a point that has room. @param {string} text @param {Point} at @param {number} gap @param {string} colour */
  around(text, at, gap, colour) {
    const width = this.#widthOf(text);
    for (const leader of LEADERS) {
      const side = SIDES.find((each) => this.#write(text, boxAt(at, each, gap + leader, width), colour));
      if (side && leader) line(this.pen, [offset(at, side, gap - 3), offset(at, side, gap + leader - 2)], colours.dim);
      if (side) return;
    }
  }

  /** Writes over a point, so that labels along an axis keep its order. @param {string} text @param {Point} at @param {string} colour */
  centred(text, at, colour) {
    const width = this.#widthOf(text);
    const x = Math.min(Math.max(at.x - width / 2, this.bounds.x), this.bounds.x + this.bounds.width - width);
    this.#write(text, { x, y: at.y - HEIGHT / 2, width, height: HEIGHT }, colour);
  }

  /**
   * Writes down the side of an upright line.
   * @param {string} text
   * @param {Point} at
   * @param {string} colour
   * @param {Box[]} avoided By this label alone.
   */
  below(text, at, colour, avoided) {
    const { pen } = this;
    const height = this.#widthOf(text);
    const box = [at.x + 3, at.x - 3 - HEIGHT]
      .map((x) => ({ x, y: at.y, width: HEIGHT, height }))
      .find((each) => !avoided.some((other) => overlap(each, other)) && this.#claim(each));
    if (!box) return;
    rule(pen, box, colours.panel, 0.7);
    pen.save();
    pen.translate(Math.round(box.x) + HEIGHT / 2, at.y + 2);
    pen.rotate(Math.PI / 2);
    write(pen, text, { x: 0, y: 0.5 }, "left", colour);
    pen.restore();
  }

  /** @param {string} text */
  #widthOf(text) {
    return Math.ceil(this.pen.measureText(text).width) + 4;
  }

  /** Takes a box, unless it is out of bounds or another is in the way. @param {Box} box */
  #claim(box) {
    const fits = within(this.bounds, box) && within(this.bounds, { x: box.x + box.width, y: box.y + box.height });
    return fits && !this.#taken.some((other) => overlap(box, other)) && this.#taken.push(box) > 0;
  }

  /** @param {string} text @param {Box} box @param {string} colour */
  #write(text, box, colour) {
    if (!this.#claim(box)) return false;
    rule(this.pen, box, colours.panel, 0.7);
    write(this.pen, text, { x: box.x + 2, y: box.y + HEIGHT / 2 + 0.5 }, "left", colour);
    return true;
  }
}

/** @param {Point} at @param {number[]} side @param {number} gap */
const offset = (at, [right, down], gap) => ({ x: at.x + right * gap, y: at.y + down * gap });

/** @param {Point} at @param {number[]} side @param {number} gap @param {number} width */
function boxAt(at, side, gap, width) {
  const { x, y } = offset(at, side, gap - 2);
  return { x: x + ((side[0] - 1) * width) / 2, y: y + ((side[1] - 1) * HEIGHT) / 2, width, height: HEIGHT };
}
