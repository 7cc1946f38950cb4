// Pause, speed and seek, for `halocline replay --serve`.

import { request } from "../api.js";
import { clock, seconds } from "../contact.js";
import { byId, choice, complain, setText } from "../dom.js";
import { shortcut } from "../keys.js";
import { hold } from "../selection.js";
import { changed, mayWrite, state, view } from "../state.js";

const SPEEDS = [0.5, 1, 2, 5, 10, 30];
const SKIP_S = 30;

const bar = byId("replay", HTMLFieldSetElement);
const slider = byId("seek", HTMLInputElement);
let dragging = false;

/** @param {{ paused?: boolean, speed?: number, time?: Date }} controls */
function control(controls) {
  if (!state.playback) return;
  request("replay", "PATCH", controls).then((playback) => {
    state.playback = playback;
    changed("playback");
  }, complain("The replay goes on as it was."));
}

/** @param {number} time */
export function seek(time) {
  if (!state.playback) return;
  if (state.contact) hold();
  state.playback.seeking = new Date(time * 1000).toISOString(); // so that the thumb does not spring back meanwhile
  changed("playback");
  control({ time: new Date(time * 1000) });
}

function playOrPause() {
  const { playback } = state;
  if (playback)
    control(playback.ended ? { paused: false, time: new Date(playback.start) } : { paused: !playback.paused });
}

/** @param {number} step */
function changeSpeed(step) {
  const speed = SPEEDS[SPEEDS.indexOf(state.playback?.speed ?? 1) + step];
  if (speed) control({ speed });
}

const showSpeed = choice(
  "speed",
  SPEEDS.map((speed) => [speed, `${speed}×`]),
  (speed) => control({ speed }),
);

const again = view(["playback", "link", "session"], () => {
  const { playback } = state;
  Object.assign(bar, { hidden: !playback, disabled: !mayWrite() });
  if (!playback) return;
  Object.assign(slider, { min: seconds(playback.start), max: seconds(playback.end) });
  if (!dragging) slider.valueAsNumber = seconds(playback.seeking ?? playback.time);
  slider.ariaValueText = clock(slider.valueAsNumber);
  setText(byId("replay-start"), clock(slider.valueAsNumber));
  setText(byId("replay-end"), clock(seconds(playback.end)));
  const [start, read, end] = [playback.start, playback.read_until, playback.end].map(seconds);
  setText(byId("replay-read"), read < end ? `${Math.floor((100 * (read - start)) / (end - start))}% read` : "");
  setText(byId("play"), playback.ended ? "Restart" : playback.paused ? "Play" : "Pause");
  showSpeed(playback.speed);
});

/** A thumb that is let go where it was taken fires no `change`. */
function letGo() {
  // Only after any `change`, which needs the slider as the hand has left it.
  setTimeout(() => {
    dragging = false;
    again();
  });
}

slider.oninput = () => {
  dragging = true;
  again();
};
slider.onchange = () => {
  dragging = false;
  seek(slider.valueAsNumber);
};
for (const type of ["pointerup", "pointercancel", "touchend", "blur"]) slider.addEventListener(type, letGo);
byId("play").onclick = playOrPause;
shortcut("Replay: pause or play", { " ": playOrPause });
shortcut(`Replay: back or on ${SKIP_S} s`, {
  ArrowLeft: () => seek(slider.valueAsNumber - SKIP_S),
  ArrowRight: () => seek(slider.valueAsNumber + SKIP_S),
});
shortcut("Replay: slower or faster", { "[": () => changeSpeed(-1), "]": () => changeSpeed(1) });
