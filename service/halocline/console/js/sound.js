// The speaker: a contact's beam, and the chime of an alarm.

import { changed } from "./state.js";

/** Sound comes a second at a time. This much is held back against jitter. */
const CUSHION_S = 0.35;
/** Seconds that would wait longer than this, as in a fast replay, are left out. */
const MAX_WAIT_S = 2.5;
const CHIME_APART_S = 3;

/** @type {AudioContext | null} A browser allows one only after the first key or touch. */
let speaker = null;
let freeAt = 0;
let chimedAt = -CHIME_APART_S;
let chimedUrgent = false;
/** @type {Set<AudioBufferSourceNode>} */
const playing = new Set();

for (const gesture of ["click", "keydown"]) {
  addEventListener(
    gesture,
    () => {
      speaker ??= new AudioContext();
      speaker.resume();
      changed("listening");
    },
    { capture: true },
  );
}

export const isAllowed = () => speaker !== null;
export const chimes = () => localStorage.getItem("halocline.chime") !== "off";

/** @param {boolean} on */
export function setChimes(on) {
  localStorage.setItem("halocline.chime", on ? "on" : "off");
  chime(false);
}

/** @param {Sound} second */
export function play(second) {
  if (!speaker || freeAt > speaker.currentTime + MAX_WAIT_S) return;
  const samples = Float32Array.from(new Int16Array(second.body.buffer), (sample) => sample / 32768);
  const buffer = speaker.createBuffer(1, samples.length, second.rate_hz);
  buffer.copyToChannel(samples, 0);
  const source = new AudioBufferSourceNode(speaker, { buffer });
  if (freeAt <= speaker.currentTime) freeAt = speaker.currentTime + CUSHION_S;
  source.connect(speaker.destination);
  source.onended = () => playing.delete(source);
  source.start(freeAt);
  playing.add(source);
  freeAt += buffer.duration;
}

export function silence() {
  for (const source of playing) source.stop();
  freeAt = 0;
}

/** Two soft notes, or three falling ones when it is urgent. @param {boolean} urgent */
export function chime(urgent) {
  if (!speaker || !chimes()) return;
  if (speaker.currentTime - chimedAt < CHIME_APART_S && (chimedUrgent || !urgent)) return;
  chimedUrgent = urgent;
  chimedAt = speaker.currentTime;
  for (const [index, frequency] of (urgent ? [1175, 880, 587] : [587, 784]).entries()) {
    const start = chimedAt + 0.2 * index;
    const tone = new OscillatorNode(speaker, { frequency });
    const fade = new GainNode(speaker, { gain: 0 });
    fade.gain.setTargetAtTime(0.15, start, 0.005).setTargetAtTime(0, start + 0.03, 0.12);
    tone.connect(fade).connect(speaker.destination);
    tone.start(start);
    tone.stop(start + 1);
  }
}
