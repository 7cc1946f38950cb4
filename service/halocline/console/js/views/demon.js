// The selected contact's modulation, with a cursor on each harmonic of the shaft rate. The operator may move them.

import { plot, rule, write } from "../canvas.js";
import { kindOf } from "../contact.js";
import { byId, setText } from "../dom.js";
import { colours } from "../palette.js";
import { state } from "../state.js";
import { AXIS_HEIGHT, drawAxis, drawLevels, HEAD, partOf, sayEmpty } from "./spectrum.js";

const TOPS_HZ = [25, 50, 100, 250];
const LEAST_SHAFT_HZ = 0.5;
const NUDGE_HZ = 0.02;
const LEAST_DB = 10;
/** In pixels. A press this near the first cursor or a blade's takes that, however close the others stand. */
const GRIP = 8;

/** @type {{ id: string, hz: number } | null} The operator's own shaft rate, for one contact. */
let own = null;
let topHz = 100;
/** Pixels in a hertz. */
let perHz = 1;
/** The harmonic whose cursor is being dragged. */
let held = 1;

const ownHz = () => (own && own.id === state.contact?.id ? own.hz : null);
const shownHz = () => ownHz() ?? state.contact?.shaft_hz;

/** @param {number | null} hz */
function setOwn(hz) {
  own =
    hz !== null && state.contact ? { id: state.contact.id, hz: Math.min(Math.max(hz, LEAST_SHAFT_HZ), topHz) } : null;
  again();
}

const { canvas, again } = plot("demon", ["spectra", "contact"], (pen, width, height) => {
  const { contact } = state;
  const newest = state.spectra.at(-1);
  const shaftHz = shownHz();
  const blades = contact?.blades;
  const rate = shaftHz ? `${shaftHz.toFixed(2)} Hz · ${Math.round(60 * shaftHz)} rpm` : "no shaft rate";
  setText(byId("demon-note"), rate + (blades ? ` · ${blades} blades` : ""));
  byId("demon-reset").hidden = !ownHz();
  if (!newest || !contact) return sayEmpty(pen, width, height);

  // Room for twice the blade rate. The scale holds still while the operator moves the cursors.
  if (!ownHz()) topHz = shaftHz ? (TOPS_HZ.find((hz) => hz > shaftHz * (2 * (blades ?? 4) + 1)) ?? 250) : 100;
  const spectrum = partOf(newest, "demon", topHz);
  const cells = spectrum.cells.slice().fill(0, 0, LEAST_SHAFT_HZ / spectrum.stepHz); // slower is the level's drift
  perHz = width / spectrum.topHz;
  const box = { x: 0, y: HEAD, width, height: height - HEAD - AXIS_HEIGHT };
  const colour = ownHz() ? colours.text : colours[kindOf(contact)];
  const apart = shaftHz ? shaftHz * perHz : Infinity;
  for (let harmonic = 1; harmonic * apart < width - 4; harmonic++) {
    const [x, blade] = [harmonic * apart, !!blades && harmonic % blades === 0];
    rule(pen, { ...box, x, width: 1 }, colour, blade || harmonic === 1 ? 0.8 : 0.25);
    if (blade || harmonic === 1 || apart > 16)
      write(pen, String(harmonic), { x, y: HEAD / 2 }, "center", blade ? colour : colours.dim);
  }
  drawLevels(pen, box, newest, cells, LEAST_DB);
  drawAxis(pen, box, 0, spectrum.topHz);
});

/** The harmonic whose cursor is nearest. @param {number} x */
function harmonicAt(x) {
  const apart = perHz * (shownHz() ?? Infinity);
  const blades = state.contact?.blades ?? 1;
  const marked = [1, blades * Math.max(Math.round(x / apart / blades), 1)];
  return marked.find((each) => Math.abs(each * apart - x) < GRIP) ?? Math.max(Math.round(x / apart), 1);
}

/** @param {PointerEvent} event */
function drag(event) {
  if (canvas.hasPointerCapture(event.pointerId) && state.spectra.length) setOwn(event.offsetX / perHz / held);
}

canvas.onpointerdown = (event) => {
  held = harmonicAt(event.offsetX);
  canvas.setPointerCapture(event.pointerId);
  drag(event);
};
canvas.onpointermove = drag;
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: -NUDGE_HZ, ArrowRight: NUDGE_HZ }[event.key];
  if (!step) return;
  event.preventDefault();
  setOwn((shownHz() ?? topHz / 10) + step * (event.shiftKey ? 10 : 1));
};
byId("demon-reset").onclick = () => setOwn(null);
