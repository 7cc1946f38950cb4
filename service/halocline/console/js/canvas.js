// What the plots share: a sharp canvas that follows its box, lines, symbols and labels.

import { byId } from "./dom.js";
import { colours } from "./palette.js";
import { plots, view } from "./state.js";

const FONT = "11px Inter, system-ui, sans-serif";

/**
 * A view on a canvas, drawn in CSS pixels.
 * @param {string} id
 * @param {import("./state.js").Part[]} parts
 * @param {(pen: Pen, width: number, height: number, pointer: Point | null) => void} draw
 */
export function plot(id, parts, draw) {
  const canvas = byId(id, HTMLCanvasElement);
  const pen = /** @type {Pen} */ (canvas.getContext("2d", { alpha: false }));
  let size = { width: 0, height: 0 };
  /** @type {Point | null} */
  let pointer = null;
  const paint = () => {
    if (size.width < 80 || size.height < 1) return;
    const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(pen, {
        font: FONT,
        textBaseline: "middle",
        lineJoin: "bevel",
        textRendering: "geometricPrecision",
      });
    }
    pen.save();
    pen.fillStyle = colours.panel;
    pen.fillRect(0, 0, width, height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    draw(pen, Math.floor(size.width), Math.floor(size.height), pointer);
    pen.restore();
  };
  plots.add(paint);
  const again = view([...parts, "palette"], paint);
  new ResizeObserver(([entry]) => {
    size = entry.contentRect;
    again();
  }).observe(canvas);
  for (const type of /** @type {const} */ (["pointermove", "pointerdown", "pointerleave"])) {
    canvas.addEventListener(type, (event) => {
      if (type !== "pointerleave") pointer = pointOf(event);
      else if (event.pointerType === "mouse") pointer = null;
      again();
    });
  }
  return { canvas, again };
}

/** @param {MouseEvent} event */
export const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });

/** @param {Box} box @param {Point} point */
export const within = (box, { x, y }) => x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;

/** The least of 1, 2, 5, 10, 20… that is no smaller than a value. @param {number} value */
export function roundUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 2, 5].find((step) => step * decade >= value) ?? 10);
}

/**
 * @param {Pen} pen
 * @param {Point[]} points
 * @param {string} colour
 * @param {number} [width]
 * @param {number[]} [dash]
 */
export function line(pen, points, colour, width = 1, dash = []) {
  pen.beginPath();
  for (const { x, y } of points) pen.lineTo(x, y);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.setLineDash(dash);
  pen.stroke();
}

/** @param {Pen} pen @param {Point[]} points @param {string} colour @param {number} [alpha] */
export function area(pen, points, colour, alpha = 1) {
  pen.beginPath();
  for (const { x, y } of points) pen.lineTo(x, y);
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fill();
  pen.globalAlpha = 1;
}

/** A rectangle on whole pixels, such as a grid line. @param {Pen} pen @param {Box} box @param {string} colour @param {number} [alpha] */
export function rule(pen, box, colour, alpha = 1) {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fillRect(Math.round(box.x), Math.round(box.y), box.width, box.height);
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Point} at @param {number} radius @param {string} colour @param {number[]} [dash] */
export function ring(pen, at, radius, colour, dash = []) {
  pen.beginPath();
  pen.arc(at.x, at.y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1 }).setLineDash(dash);
  pen.stroke();
}

/** @param {Pen} pen @param {string} text @param {Point} at @param {CanvasTextAlign} [align] @param {string} [colour] */
export function write(pen, text, at, align = "center", colour = colours.dim) {
  pen.textAlign = align;
  pen.fillStyle = colour;
  pen.fillText(text, at.x, at.y);
}

/** The corners of the shapes of style/palette.css. A surface contact is a disc. */
const SHAPES = {
  underwater: [
    [-6, -5],
    [6, -5],
    [0, 6],
  ],
  dark: [
    [-4.5, -4.5],
    [4.5, -4.5],
    [4.5, 4.5],
    [-4.5, 4.5],
  ],
  uncertain: [
    [0, -5],
    [5, 0],
    [0, 5],
    [-5, 0],
    [0, -5],
  ],
};

/** @param {Pen} pen @param {Kind} kind @param {Point} at @param {boolean} selected */
export function drawSymbol(pen, kind, at, selected) {
  if (selected) ring(pen, kind === "underwater" ? { x: at.x, y: at.y - 1 } : at, 9, colours.text);
  if (kind === "surface") {
    pen.beginPath();
    pen.arc(at.x, at.y, 4.5, 0, 2 * Math.PI);
    pen.fillStyle = colours.surface;
    pen.fill();
    return;
  }
  const corners = SHAPES[kind].map(([x, y]) => ({ x: at.x + x, y: at.y + y }));
  if (kind === "uncertain") line(pen, corners, colours.uncertain, 1.5);
  else area(pen, corners, colours[kind]);
}

/**
 * @template T
 * @param {[T, Point][]} things
 * @param {Point} to
 * @param {number} reach In pixels.
 */
export function nearest(things, to, reach) {
  let [best, least] = [/** @type {T | null} */ (null), reach];
  for (const [thing, { x, y }] of things) {
    const apart = Math.hypot(x - to.x, y - to.y);
    if (apart < least) [best, least] = [thing, apart];
  }
  return best;
}
