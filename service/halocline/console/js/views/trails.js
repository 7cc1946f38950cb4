// Where a contact has been, and where it will be at its closest.

import { contactPath, request } from "../api.js";
import { line, ring, rule } from "../canvas.js";
import { distance, seconds } from "../contact.js";
import { along, placeOf, runM } from "../geo.js";
import { square } from "../labels.js";
import { append, changed, state, view } from "../state.js";

const TRAIL_S = 1800;
/** As in the history. */
const STEP_S = 10;
/** After a longer time unseen, as in a hidden tab, the history is asked again. */
const GAP_S = 60;
/** In pixels. */
const DOTS_APART = 4;

/** @type {Map<string, (Timed & Place)[]>} */
const trails = new Map();

view(["seeks"], () => trails.clear());
view(["picture"], () => {
  const held = new Set(state.picture.contacts.map((each) => each.id));
  for (const id of trails.keys()) if (!held.has(id)) trails.delete(id);
});

/** @param {Contact} contact @param {(Timed & Place)[]} trail */
async function lookAtPast({ id, time }, trail) {
  const since = new Date((seconds(time) - TRAIL_S) * 1000).toISOString();
  /** @type {{ states: (Pick<Platform, "lat" | "lon"> & { time: string })[] }} */
  const { states } = await request(`${contactPath(id)}/history?since=${since}&until=${time}`);
  const past = states.flatMap((each) => {
    const place = placeOf(each);
    return place && seconds(each.time) < trail[0].time ? { ...place, time: seconds(each.time) } : [];
  });
  trail.unshift(...past);
  changed("ownTracks");
}

/** @param {Contact} contact @param {Place} place */
function trailOf(contact, { lat, lon }) {
  const point = { time: seconds(contact.time), lat, lon };
  const known = trails.get(contact.id);
  const sinceS = point.time - (known?.at(-1)?.time ?? 0);
  if (known && sinceS >= 0 && sinceS < GAP_S) {
    if (sinceS >= STEP_S) append(known, point, TRAIL_S);
    return known;
  }
  const trail = [point];
  trails.set(contact.id, trail);
  lookAtPast(contact, trail).catch(() => {});
  return trail;
}

/** Dots, since each is an estimate and no path joins them. @param {Pen} pen @param {import("./plan.js").Chart} chart @param {Contact} contact @param {string} colour */
export function drawTrail(pen, chart, contact, colour) {
  let last = { x: 0, y: 0 };
  for (const place of contact.position ? trailOf(contact, contact.position) : []) {
    const at = chart.locate(place);
    if (!at || !chart.holds(at) || Math.hypot(at.x - last.x, at.y - last.y) < DOTS_APART) continue;
    rule(pen, square(at, 2), colour, 0.7);
    chart.labels.reserve(square(at, 2));
    last = at;
  }
}

/** @param {Pen} pen @param {import("./plan.js").Chart} chart @param {Contact} contact @param {Point} at @param {string} colour */
export function drawClosest(pen, chart, { course_deg, speed_kn, cpa_m, cpa_time, time }, at, colour) {
  if (typeof course_deg !== "number" || typeof cpa_m !== "number" || !speed_kn || !cpa_time) return;
  const aheadMin = (seconds(cpa_time) - seconds(time)) / 60;
  const closest = along(at, course_deg, runM(speed_kn, aheadMin) * chart.perM);
  if (aheadMin <= 0 || !chart.holds(closest)) return;
  line(pen, [at, closest], colour, 1, [1, 3]);
  ring(pen, closest, 3, colour);
  chart.labels.around(`CPA ${distance(cpa_m)}`, closest, 7, colour);
}
