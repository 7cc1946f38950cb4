// The shore under the plan, if the config names a coastline.

import { request } from "../api.js";
import { lineTo } from "../geo.js";
import { colours } from "../palette.js";
import { changed } from "../state.js";

/** The shore is fetched for so many times the plan's range, so that the platform can move within it. */
const MARGIN = 1.5;
const RETRY_MS = 5000;

/** @type {{ place: Place, rangeM: number } | null} */
let asked = null;
/** @type {{ land: boolean, parts: [lon: number, lat: number][][] }[]} */
let shapes = [];
/** Thousands of points are drawn once, and copied until the plan changes by a pixel. */
const sheet = new OffscreenCanvas(1, 1);
let sheetKey = "";

/** @param {Place} place @param {number} rangeM */
async function fetchAround(place, rangeM) {
  if (asked?.rangeM === rangeM && lineTo(asked.place, place).rangeM < ((MARGIN - 1) / 2) * rangeM) return;
  const question = { place, rangeM };
  asked = question;
  try {
    const answer = await request(`coastline?lat=${place.lat}&lon=${place.lon}&range_m=${MARGIN * rangeM}`);
    if (asked !== question) return;
    shapes = answer.shapes;
    sheetKey = "";
    changed("ownTracks");
  } catch {
    setTimeout(() => {
      if (asked === question) asked = null;
    }, RETRY_MS);
  }
}

/** @param {import("./plan.js").Chart} chart @param {HTMLCanvasElement} canvas */
function drawSheet({ centre, radius, locate }, { width, height }) {
  Object.assign(sheet, { width, height });
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (sheet.getContext("2d"));
  Object.assign(pen, { fillStyle: colours.land, strokeStyle: colours.shore, lineJoin: "round" });
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.arc(centre.x, centre.y, radius, 0, 2 * Math.PI);
  pen.clip();
  for (const { land, parts } of shapes) {
    pen.beginPath();
    for (const part of parts) {
      const points = part.flatMap(([lon, lat]) => locate({ lat, lon }) ?? []);
      pen.moveTo(points[0].x, points[0].y);
      for (const { x, y } of points) pen.lineTo(x, y);
    }
    if (land) pen.fill("evenodd");
    pen.stroke();
  }
}

/** @param {Pen} pen @param {import("./plan.js").Chart} chart @param {Place} here @param {number} rangeM */
export function drawCoast(pen, chart, here, rangeM) {
  fetchAround(here, rangeM);
  const mark = asked && chart.locate(asked.place);
  if (!shapes.length) return;
  const { width, height } = pen.canvas;
  const key = [width, height, rangeM, colours.land, mark?.x.toFixed(0), mark?.y.toFixed(0)].join();
  if (key !== sheetKey) drawSheet(chart, pen.canvas);
  sheetKey = key;
  pen.drawImage(sheet, 0, 0, width / devicePixelRatio, height / devicePixelRatio);
}
