// The top of the page: the platforms, the clock, and whether the picture can be trusted.

import { request } from "../api.js";
import { clock, duration, seconds } from "../contact.js";
import { byId, complain, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { isNight, setNight } from "../palette.js";
import { showPlatform } from "../selection.js";
import { chimes, isAllowed, setChimes } from "../sound.js";
import { dataHasOwnClock, mayWrite, shownPlatform, state, view } from "../state.js";

/** A browser keeps a page silent until it has been touched. */
const ASLEEP = "Enable chime";
/** The banner names so many lost feeds. */
const NAMED = 3;
/** A platform's time is polled, so it may lag the picture's by this much though their clocks agree. */
const APART_S = 5;
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

const [linkSymbol, linkText] = [symbol(), make("span")];
byId("link").append(linkSymbol, linkText);
for (const each of document.querySelectorAll(".address")) setText(each, new URL(".", location.href).href.slice(0, -1));

/** The config's sources that have never answered. */
const unreachable = () => state.feeds.filter((each) => each.rejects.disconnected && each.age_s === null);

/** @returns {{ kind: string, title: string, link?: "lost" | "stale", warning?: string }} */
function standing() {
  const { link, picture, playback, health } = state;
  const platform = shownPlatform();
  const frozen = picture.time ? `The picture stopped at ${clock(seconds(picture.time))} UTC.` : "";
  if (link.lostMs !== null) {
    const warning = `${frozen} No answer for ${duration((performance.now() - link.lostMs) / 1000)}; still trying.`;
    return { kind: "bad", title: "Connection lost", link: "lost", warning };
  }
  if (!link.open) return { kind: "idle", title: "Connecting" };
  if (health?.status === "stalled") {
    return { kind: "bad", title: "Service stalled", link: "lost", warning: `${frozen} The service's log may say why.` };
  }
  if (playback?.seeking)
    return {
      kind: "idle",
      title: seconds(playback.seeking) > seconds(playback.read_until) ? "Reading ahead" : "Seeking",
    };
  if (platform?.thin) {
    const newest = platform.time ? `The newest of its contacts is ${duration(platform.age_s ?? 0)} old.` : "";
    return { kind: "warning", title: "Thin link", warning: `${platform.id} reports by packet. ${newest}` };
  }
  if (platform?.stale && platform.time) {
    const warning = `Nothing from ${platform.id} for ${duration(platform.age_s ?? 0)}. Its picture is that of ${clock(seconds(platform.time))} UTC.`;
    return { kind: "warning", title: "Stale picture", link: "stale", warning };
  }
  if (playback) {
    return {
      kind: "surface",
      title: playback.ended ? "Replay ended" : playback.paused ? "Replay paused" : `Replay ${playback.speed}×`,
    };
  }
  const refused = unreachable().slice(0, NAMED);
  if (refused.length && !platform?.time)
    return { kind: "bad", title: "Cannot connect", warning: refused.map((each) => each.last_reject).join(" ") };
  const overdue = state.missing.filter((each) => each.overdue);
  if (overdue.length) {
    const more = overdue.length > NAMED ? ` And ${overdue.length - NAMED} more.` : "";
    const warning = overdue.slice(0, NAMED).map((each) => each.message);
    return { kind: "bad", title: "Feed lost", warning: warning.join(" ") + more };
  }
  if (!picture.time && state.rows.length) {
    const warning = "The service has started afresh and heard nothing since. The waterfall is from before.";
    return { kind: "warning", title: "Stale picture", link: "stale", warning };
  }
  if (!platform?.time) return { kind: "idle", title: "No sonar yet" };
  const [awaited] = state.missing;
  if (awaited)
    return { kind: "idle", title: `Waiting for ${awaited.what === "sound" ? awaited.platform : awaited.what}` };
  return { kind: "good", title: "Live" };
}

/** The picture's time is that of the platform that is furthest ahead, which need not be the one that is shown. */
function shownTime() {
  const { time } = state.picture;
  const platform = shownPlatform();
  if (!time || !platform?.time || platform.stale || state.playback) return time;
  return seconds(time) - seconds(platform.time) > APART_S ? platform.time : time;
}

/** The platform that the banner is about, if it is silent. */
function retirable() {
  const platform = shownPlatform();
  if (state.playback || !mayWrite()) return null;
  if (platform?.stale && (platform.time || platform.thin)) return platform.id;
  return state.missing.find((each) => each.overdue && each.what === "sound")?.platform ?? null;
}

const showTabs = list(
  byId("platforms"),
  (/** @type {Platform} */ each) => each.id,
  ({ id }) => {
    const sign = symbol();
    const tab = Object.assign(make("button", "", sign, id), { onclick: () => showPlatform(id) });
    const fill = (/** @type {Platform} */ platform) => {
      const underwater = state.picture.contacts.some((each) => each.platform === id && each.label === "underwater");
      mark(sign, "data-kind", platform.stale ? "warning" : underwater ? "underwater" : "good");
      mark(tab, "title", platform.stale ? "Stale" : underwater ? "Holds an underwater contact" : "Live");
      mark(tab, "aria-pressed", id === state.platform);
    };
    return [tab, fill];
  },
);

const again = view(["link", "session", "picture", "platforms", "platform", "playback", "palette", "listening"], () => {
  const { kind, title, link, warning } = standing();
  for (const each of [byId("link"), linkSymbol, byId("banner")]) mark(each, "data-kind", kind);
  mark(document.body, "data-link", link ?? "sound");
  setText(linkText, title + (state.session.access === "read" ? " · read-only" : ""));
  byId("banner").hidden = !warning;
  setText(byId("banner-title"), warning ? title : "");
  setText(byId("banner-text"), warning ?? "");
  const silent = retirable();
  byId("retire").hidden = !silent;
  setText(byId("retire"), silent ? `Retire ${silent}` : "");
  byId("retire").onclick = () => request(`platforms/${silent}`, "DELETE").catch(complain("It is not retired."));

  const time = shownTime();
  setText(byId("clock-time"), time ? clock(seconds(time)) : "");
  setText(
    byId("clock-date"),
    time ? `${dataHasOwnClock() && !state.playback ? "Data time, " : ""}UTC · ${DATE.format(Date.parse(time))}` : "",
  );
  setText(byId("palette"), isNight() ? "Day" : "Night");
  setText(byId("chime"), !chimes() ? "Chime off" : isAllowed() ? "Chime on" : ASLEEP);
  showTabs(state.platforms ?? []);
  const expectsNothing = state.platforms?.length === 0 && !unreachable().length;
  byId("welcome").hidden = !expectsNothing || !!state.playback || !!time || state.rows.length > 0;
  const { mission } = state.session;
  setText(byId("mission"), mission?.name ?? "");
  mark(byId("mission"), "title", mission?.name ?? "");
  byId("unkept").hidden = mission?.kept ?? true;
});

function nextPlatform() {
  const ids = (state.platforms ?? []).map((each) => each.id);
  if (ids.length) showPlatform(ids[(ids.indexOf(state.platform ?? "") + 1) % ids.length]);
}

function toggleChimes() {
  setChimes(!chimes() || byId("chime").textContent === ASLEEP);
  again();
}

const togglePalette = () => setNight(!isNight());
const openHelp = () => byId("help", HTMLDialogElement).showModal();

byId("palette").onclick = togglePalette;
byId("chime").onclick = toggleChimes;
byId("help-open").onclick = openHelp;
shortcut("Next platform", { p: nextPlatform });
shortcut("Day or night; chime on or off", { d: togglePalette, m: toggleChimes });
shortcut("This help", { "?": openHelp });
