// The newest second's lines by bearing and frequency. It takes the waterfall's place.

import { drawSymbol, line, nearest, plot, pointOf, ring, rule, write } from "../canvas.js";
import { bearingsOf, degrees, kindOf } from "../contact.js";
import { byId, choice, mark, setText } from "../dom.js";
import { shortcut } from "../keys.js";
import { colours } from "../palette.js";
import { pinNearest, showNarrowband } from "../selection.js";
import { state, view } from "../state.js";
import { bearingX, drawBearingAxis, drawHeads, MARGIN } from "./bearings.js";

/** The axis spans at least these frequencies, and grows by whole ticks to hold every line. */
const [LOW_HZ, HIGH_HZ] = [50, 5000];
const TICKS_HZ = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5];
/** A mark's size, against that of a contact's symbol, grows evenly from 0 dB to LOUD_DB. */
const [FAINT_SCALE, LOUD_SCALE, LOUD_DB] = [0.6, 1.6, 40];
/** In pixels, as are the rest. Each contact has a column in the strip of lines with no bearing. */
const COLUMN = 36;
const LEAST_STRIP = 64;
const STRIP_GAP = 14;
/** Room for half a mark at the ends of the frequency axis. */
const INSET = 8;
const REACH = 14;

/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];
/** The axis only grows, so that a line which comes and goes does not move the others. */
let band = { platform: state.platform, lowHz: LOW_HZ, highHz: HIGH_HZ };

const showChoice = choice(
  "sonar-view",
  [
    [false, "Waterfall"],
    [true, "Narrowband"],
  ],
  showNarrowband,
);

/** @param {PlottedLine[]} lines */
function widenBand(lines) {
  if (band.platform !== state.platform) band = { platform: state.platform, lowHz: LOW_HZ, highHz: HIGH_HZ };
  for (const [hz] of lines) {
    band.lowHz = Math.min(band.lowHz, TICKS_HZ.findLast((tick) => tick <= hz) ?? TICKS_HZ[0]);
    band.highHz = Math.max(band.highHz, TICKS_HZ.find((tick) => tick >= hz) ?? hz);
  }
}

/** @param {Box} box @param {number} hz */
function frequencyY(box, hz) {
  const share = Math.log(Math.max(hz / band.lowHz, 1)) / Math.log(band.highHz / band.lowHz);
  return box.y + INSET + (box.height - 2 * INSET) * (1 - share);
}

/** @param {Pen} pen @param {Box} box @param {Box} strip */
function drawAxes(pen, box, strip) {
  drawBearingAxis(pen, box);
  rule(pen, strip, colours.text, 0.04);
  write(pen, "No bearing", { x: strip.x + strip.width / 2, y: strip.y + strip.height + 11 });
  const right = strip.x + strip.width;
  for (const hz of TICKS_HZ.filter((tick) => tick >= band.lowHz && tick <= band.highHz)) {
    const y = frequencyY(box, hz);
    rule(pen, { x: box.x, y, width: right - box.x, height: 1 }, colours.text, 0.07);
    write(pen, hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`, { x: right + 5, y }, "left");
  }
}

/** In its contact's shape and colour, or else as a grey ring. @param {Pen} pen @param {Point} at @param {number} levelDb @param {Contact} [contact] */
function drawMark(pen, at, levelDb, contact) {
  const scale = FAINT_SCALE + (LOUD_SCALE - FAINT_SCALE) * Math.min(Math.max(levelDb / LOUD_DB, 0), 1);
  if (!contact) return ring(pen, at, 4 * scale, colours.dim);
  pen.save();
  pen.translate(at.x, at.y);
  pen.scale(scale, scale);
  drawSymbol(pen, kindOf(contact), { x: 0, y: 0 }, false);
  if (kindOf(contact) !== "uncertain") {
    // An outline round the same path keeps marks apart where they overlap. The hollow diamond is one already.
    pen.closePath();
    Object.assign(pen, { strokeStyle: colours.panel, lineWidth: 0.75 / scale }).setLineDash([]);
    pen.stroke();
  }
  pen.restore();
}

/** @param {PlottedLine} plotted */
function describe([hz, levelDb, bearingDeg, id]) {
  return [
    `${hz.toFixed(1)} Hz`,
    `${Math.round(levelDb)} dB`,
    bearingDeg !== null && degrees(bearingDeg),
    id ?? "no contact",
  ]
    .filter(Boolean)
    .join(" · ");
}

const { canvas } = plot("narrowband", ["lines", "picture", "contact", "leftDeg"], (pen, width, height, pointer) => {
  targets = [];
  const note = byId("narrowband-note");
  if (!state.lines) {
    setText(note, "");
    return write(pen, "Waiting for sound", { x: width / 2, y: height / 2 });
  }
  const { lines, relative } = state.lines;
  const contacts = state.picture.contacts.filter((each) => each.platform === state.platform && !each.packet);
  const contactOf = new Map(contacts.map((each) => [each.id, each]));
  widenBand(lines);

  const unplaced = new Set(lines.filter(([, , bearingDeg]) => bearingDeg === null).map(([, , , id]) => id));
  const columns = contacts.filter((each) => each.bearing_deg === null || unplaced.has(each.id)).map((each) => each.id);
  const room = width - MARGIN.left - MARGIN.right;
  const stripWidth = Math.min(Math.max(COLUMN * (columns.length + 1), LEAST_STRIP), Math.round(room / 2));
  const rows = { y: MARGIN.top, height: height - MARGIN.top - MARGIN.bottom };
  const box = { ...rows, x: MARGIN.left, width: room - stripWidth - STRIP_GAP };
  const strip = { ...rows, x: box.x + box.width + STRIP_GAP, width: stripWidth };
  /** The first column is for lines of no contact. @param {string | null} id */
  const columnX = (id) => strip.x + (strip.width * (columns.indexOf(id ?? "") + 1.5)) / (columns.length + 1);
  drawAxes(pen, box, strip);

  // The selected contact has a rule down each bearing that fits it.
  const selected = contactOf.get(state.contact?.id ?? "");
  if (selected) {
    const bearingsDeg = bearingsOf(selected);
    pen.globalAlpha = 0.5;
    for (const x of bearingsDeg.length ? bearingsDeg.map((deg) => bearingX(box, deg)) : [columnX(selected.id)]) {
      const ends = [box.y, box.y + box.height].map((y) => ({ x, y }));
      line(pen, ends, colours[kindOf(selected)], 1, bearingsDeg.length > 1 ? [3, 4] : []);
    }
    pen.globalAlpha = 1;
  }

  // The most urgent contact is on top, so that a ship's many lines do not bury a vehicle's few.
  const layers = new Map(contacts.map((each, rank) => [each.id, contacts.length - rank]));
  const layer = (/** @type {PlottedLine} */ [, , , id]) => layers.get(id ?? "") ?? 0;
  /** @type {[PlottedLine, Point][]} */
  const marks = lines
    .toSorted((a, b) => layer(a) - layer(b) || b[1] - a[1])
    .map((each) => {
      const [hz, , bearingDeg, id] = each;
      return [each, { x: bearingDeg === null ? columnX(id) : bearingX(box, bearingDeg), y: frequencyY(box, hz) }];
    });
  for (const [[, levelDb, , id], at] of marks) {
    const contact = contactOf.get(id ?? "");
    drawMark(pen, at, levelDb, contact);
    if (contact) targets.push([contact.id, at]);
  }
  targets.push(...drawHeads(pen, box, contacts, (contact) => columnX(contact.id)));

  const pointed = pointer && nearest(marks, pointer, REACH);
  const count = `${lines.length} line${lines.length === 1 ? "" : "s"}`;
  setText(note, pointed ? describe(pointed) : `${count}, ${relative ? "from the bow" : "true bearing"}`);
});

view(["narrowband", "rows"], () => {
  const isBlind = state.spectrogram.length > 0 && !state.rows.at(-1)?.body.length;
  showChoice(state.narrowband);
  setText(byId("sonar-view").children[0], isBlind ? "Spectrogram" : "Waterfall");
  mark(byId("sonar"), "data-view", state.narrowband ? "narrowband" : isBlind ? "spectrogram" : "waterfall");
});

canvas.onclick = (event) => pinNearest(targets, pointOf(event), REACH);
shortcut("Waterfall or narrowband", { w: () => showNarrowband(!state.narrowband) });
