// Levels against time, newest on top: the waterfall and the LOFAR gram.

import { ramp } from "./palette.js";

let pixels = new Uint32Array();
const sheet = new OffscreenCanvas(1, 1);
const sheetPen = /** @type {OffscreenCanvasRenderingContext2D} */ (
  sheet.getContext("2d", { willReadFrequently: true })
);

/** @param {Cells} row @param {number} cell */
export const decibels = (row, cell) => row.floor_db + row.step_db * cell;

/**
 * @template {Cells} T
 * @param {Pen} pen
 * @param {Box} box
 * @param {T[]} rows Oldest first. A time with no row stays blank.
 * @param {number} spanS
 * @param {(row: T) => Uint8Array} cellsOf From left to right, and as many in each row.
 * @param {(db: number) => number} shade From 0 to 1.
 */
export function drawGram(pen, box, rows, spanS, cellsOf, shade) {
  const newest = rows.at(-1);
  const columns = newest ? cellsOf(newest).length : 0;
  if (!newest || !columns) return;
  const stepS = newest.step_s ?? 1;
  // Of the rows that would share a pixel one is drawn, and the same one in every frame, so that nothing shimmers.
  const stride = Math.max(Math.floor(spanS / stepS / (box.height * devicePixelRatio)), 1);
  const slot = (/** @type {Timed} */ { time }) =>
    Math.floor((Math.round(newest.time) - Math.round((newest.time - time) / stepS)) / stride);
  const count = Math.ceil(spanS / stepS / stride);
  const inks = ramp.map((_, cell) => ramp[Math.round(255 * Math.min(Math.max(shade(decibels(newest, cell)), 0), 1))]);
  if (pixels.length < columns * count) pixels = new Uint32Array(2 * columns * count);
  pixels.fill(0, 0, columns * count);
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer, 0, 4 * columns * count), columns);
  for (const [index, row] of rows.entries()) {
    const age = slot(newest) - slot(row);
    if (age >= count || (index && slot(rows[index - 1]) === slot(row))) continue;
    const cells = cellsOf(row);
    for (let x = 0, start = age * columns; x < cells.length; x++) pixels[start + x] = inks[cells[x]];
  }
  if (sheet.width < columns || sheet.height < count)
    Object.assign(sheet, { width: Math.max(sheet.width, columns), height: Math.max(sheet.height, count) });
  sheetPen.putImageData(image, 0, 0);
  pen.drawImage(sheet, 0, 0, columns, count, box.x, box.y, box.width, box.height);
}

/**
 * Spreads a span of cells over columns. Each takes the greatest of its cells, so that no narrow line is lost.
 * @param {Uint8Array} cells
 * @param {number} first Like the span, it may end within a cell.
 * @param {number} span
 * @param {number} columns
 */
export function resampled(cells, first, span, columns) {
  const peaks = new Uint8Array(columns);
  const each = span / columns;
  for (let column = 0, start = first | 0; column < columns; column++) {
    const end = (first + (column + 1) * each) | 0;
    let peak = cells[start];
    for (; start < end; start++) if (cells[start] > peak) peak = cells[start];
    peaks[column] = peak;
  }
  return peaks;
}

/** No more cells than there is room for. @param {Uint8Array} cells @param {number} columns */
export const pooled = (cells, columns) =>
  cells.length <= columns ? cells : resampled(cells, 0, cells.length, columns);
