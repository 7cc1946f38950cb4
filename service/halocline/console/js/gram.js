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
 * @param {T[]} rows Oldest first, a second each. A second with no row stays blank.
 * @param {number} spanS
 * @param {(row: T) => Uint8Array} cellsOf From left to right.
 * @param {(db: number) => number} shade From 0 to 1.
 */
export function drawGram(pen, box, rows, spanS, cellsOf, shade) {
  const newest = rows.at(-1);
  const columns = newest ? Math.min(cellsOf(newest).length, Math.ceil(box.width * devicePixelRatio)) : 0;
  if (!newest || !columns) return;
  const inks = ramp.map((_, cell) => ramp[Math.round(255 * Math.min(Math.max(shade(decibels(newest, cell)), 0), 1))]);
  if (pixels.length < columns * spanS) pixels = new Uint32Array(2 * columns * spanS);
  pixels.fill(0, 0, columns * spanS);
  const image = new ImageData(new Uint8ClampedArray(pixels.buffer, 0, 4 * columns * spanS), columns);
  for (const row of rows) {
    const age = Math.round(newest.time - row.time);
    if (age >= spanS) continue;
    const cells = pooled(cellsOf(row), columns);
    for (let x = 0, start = age * columns; x < cells.length; x++) pixels[start + x] = inks[cells[x]];
  }
  if (sheet.width < columns || sheet.height < spanS)
    Object.assign(sheet, { width: Math.max(sheet.width, columns), height: Math.max(sheet.height, spanS) });
  sheetPen.putImageData(image, 0, 0);
  pen.drawImage(sheet, 0, 0, columns, spanS, box.x, box.y, box.width, box.height);
}

/** The greatest of the cells in each column, so that no narrow line is lost. @param {Uint8Array} cells @param {number} columns */
export function pooled(cells, columns) {
  if (cells.length <= columns) return cells;
  const peaks = new Uint8Array(columns);
  const scale = columns / cells.length;
  for (let index = 0; index < cells.length; index++) {
    const column = (index * scale) | 0;
    if (cells[index] > peaks[column]) peaks[column] = cells[index];
  }
  return peaks;
}
