// Keeps the state in step with the service, and notices when it no longer is.

import { Line, poll, Refusal, request, sleep } from "./api.js";
import { seconds } from "./contact.js";
import { followPicture, OWN_TRACK_S, redialDisplays, showAfresh, showPlatform } from "./selection.js";
import { chime } from "./sound.js";
import { append, changed, state } from "./state.js";

const STATUS_MS = 1000;
const VESSELS_MS = 2000;
/** A national AIS feed is asked for less often, to spare the service. */
const MS_PER_VESSEL = 1;
/** A stream that says nothing for this long, while the platforms move on, is dead without having closed. */
const MUTE_MS = 10_000;
const OWN_TRACK_STEP_S = 10;
const ACKNOWLEDGED_KEPT = 20;
/** The history stores each contact that is held at least this often. */
const STORED_S = 15;

/** @type {Record<string, (message: any) => void>} */
const TAKERS = { picture: takePicture, alarm: takeAlarm, alarm_update: takeAlarm, seek: takeSeek };

const stream = new Line((message) => TAKERS[message.type]?.(message), setOpen);
let fresh = true;
let sought = false;
/** @type {number | null} When the platforms were first seen to have news that the stream has not told. */
let owedMs = null;
let unreachable = false;

export function connect() {
  stream.dial("stream?updates=true");
  poll(STATUS_MS, () => lookAtStatus().then(reached, missed));
  poll(VESSELS_MS, async () => {
    if (document.hidden || !state.link.open) return;
    await lookAtVessels();
    await sleep(MS_PER_VESSEL * state.vessels.length);
  });
}

async function lookAtVessels() {
  const { vessels, time } = await request(`vessels?platform=${encodeURIComponent(state.platform ?? "")}`);
  Object.assign(state, { vessels, vesselsTime: time });
  changed("vessels");
}

/** @param {boolean} open */
function setOpen(open) {
  state.link = { open, lostMs: open ? null : (state.link.lostMs ?? performance.now()) };
  fresh = true;
  owedMs = null;
  changed("link");
  if (!open) return;
  state.alarms.clear(); // the stream now tells of all that are open
  countAlarms();
  request(`alarms?acknowledged=true&limit=${ACKNOWLEDGED_KEPT}`).then(
    ({ alarms }) => alarms.forEach(takeAlarm),
    missed,
  );
  lookAtVessels().catch(missed);
}

function reached() {
  if (unreachable || (owedMs !== null && performance.now() - owedMs > MUTE_MS)) {
    setOpen(false);
    stream.dial();
    redialDisplays();
  }
  unreachable = false;
}

/** A pulled cable closes no socket, so a look-up that fails is how it shows. @param {unknown} error */
function missed(error) {
  if (error instanceof Refusal && error.status === 401) return location.reload(); // to sign in again
  unreachable = true;
  setOpen(false);
}

async function lookAtStatus() {
  const sequence = state.picture.sequence;
  const asksPlayback = state.playback || !state.platforms || !state.link.open;
  const [{ platforms, feeds, missing }, health, playback] = await Promise.all([
    request("platforms"),
    request("health"),
    asksPlayback ? request("replay") : null,
  ]);
  Object.assign(state, { platforms, feeds, missing, health, playback });
  changed("platforms", "feeds", "health", "playback");
  takePlatforms(platforms, sequence === state.picture.sequence);
}

/** @param {Platform[]} platforms @param {boolean} unchanged No picture came while they were fetched. */
function takePlatforms(platforms, unchanged) {
  const told = state.picture.time ? seconds(state.picture.time) : 0;
  if (unchanged && platforms.some((each) => each.time && !each.stale && seconds(each.time) > told))
    owedMs ??= performance.now();
  const ownTracks = new Map(platforms.map(({ id }) => [id, state.ownTracks.get(id) ?? []]));
  for (const { id, time, lat, lon } of platforms) {
    const ownTrack = ownTracks.get(id);
    if (!ownTrack || !time || lat === null || lon === null) continue;
    const sinceS = seconds(time) - (ownTrack.at(-1)?.time ?? 0);
    if (sinceS < 0 || sinceS >= OWN_TRACK_STEP_S) append(ownTrack, { time: seconds(time), lat, lon }, OWN_TRACK_S);
  }
  state.ownTracks = ownTracks;
  if (platforms.length && !ownTracks.has(state.platform ?? ""))
    showPlatform((platforms.find((each) => !each.stale) ?? platforms[0]).id);
}

/** A replay has jumped. Its picture follows. @param {{ last_alarm: number }} seek */
function takeSeek({ last_alarm }) {
  for (const id of state.alarms.keys()) if (id > last_alarm) state.alarms.delete(id);
  countAlarms();
  fresh = true;
  sought = true;
  Promise.allSettled([lookAtStatus(), lookAtVessels()]);
}

/** @param {Picture} picture */
function takePicture(picture) {
  owedMs = null;
  const born = (/** @type {Contact} */ each) =>
    state.births.get(each.id) ?? seconds(each.packet?.first_time ?? each.time);
  state.births = new Map(picture.contacts.map((each) => [each.id, born(each)]));
  state.picture = picture;
  followPicture();
  if (fresh && picture.contacts.length) lookUpBirths(picture.contacts).catch(() => {});
  if (sought) showAfresh();
  fresh = false;
  sought = false;
}

/** @param {Contact[]} contacts Those that were already held when the page connected. */
async function lookUpBirths(contacts) {
  const times = contacts.map((each) => seconds(each.time));
  const [since, until] = [Math.min(...times) - STORED_S, Math.max(...times)].map((time) => new Date(time * 1000));
  const past = await request(`history?since=${since.toISOString()}&until=${until.toISOString()}`);
  for (const { id, first_time } of past.contacts) {
    const known = state.births.get(id);
    if (known !== undefined) state.births.set(id, Math.min(known, seconds(first_time)));
  }
  changed("picture");
}

/** @param {Alarm} alarm */
export function takeAlarm(alarm) {
  const known = state.alarms.get(alarm.id);
  if (known && known.cursor > alarm.cursor) return;
  state.alarms.set(alarm.id, alarm);
  const done = [...state.alarms.values()].filter((each) => each.acknowledged).sort((a, b) => b.cursor - a.cursor);
  for (const old of done.slice(ACKNOWLEDGED_KEPT)) state.alarms.delete(old.id);
  if (!known && !alarm.acknowledged) chime(alarm.priority === 1);
  countAlarms();
}

/** The title is set here, as no view is drawn in a hidden tab. */
function countAlarms() {
  const open = [...state.alarms.values()].filter((each) => !each.acknowledged).length;
  const title = [state.session.mission?.name, "Halocline"].filter(Boolean).join(" · ");
  document.title = open ? `(${open}) ${title}` : title;
  changed("alarms");
}
