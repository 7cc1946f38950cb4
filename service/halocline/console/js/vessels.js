// AIS vessels as seen from the platform on show.

import { lineTo, placeOf } from "./geo.js";
import { changed, shownPlatform, state } from "./state.js";

/** The types of ship of ITU-R M.1371: by their code, or else by its first digit. @type {Record<number, string>[]} */
const [TYPES, GROUPS] = [
  {
    30: "fishing",
    31: "towing",
    32: "towing",
    33: "dredging",
    34: "diving",
    35: "military",
    36: "sailing",
    37: "pleasure craft",
    50: "pilot",
    51: "search and rescue",
    52: "tug",
    53: "port tender",
    54: "anti-pollution",
    55: "law enforcement",
    58: "medical transport",
  },
  { 2: "wing in ground", 4: "high-speed craft", 6: "passenger", 7: "cargo", 8: "tanker", 9: "other type" },
];

/** @typedef {{ vessel: Vessel, rangeM: number, bearingDeg: number }} RangedVessel */

/** @type {{ vessels?: Vessel[], platform?: Platform, ranged: RangedVessel[] }} */
let last = { ranged: [] };

/** Nearest first. There are none while the platform has no position. */
export function vesselsByRange() {
  const [{ vessels }, platform] = [state, shownPlatform()];
  if (last.vessels !== vessels || last.platform !== platform) {
    const here = placeOf(platform);
    const seen = here ? vessels.map((vessel) => Object.assign(lineTo(here, vessel), { vessel })) : [];
    last = { vessels, platform, ranged: seen.sort((a, b) => a.rangeM - b.rangeM) };
  }
  return last.ranged;
}

/** The id of the platform's contact that each vessel is matched to, by MMSI. */
export const matches = () =>
  new Map(
    state.picture.contacts.flatMap(({ id, platform, vessel }) =>
      vessel && platform === state.platform ? [[vessel.mmsi, id]] : [],
    ),
  );

/** @param {Vessel} vessel */
export const shipType = ({ ship_type: code }) =>
  code ? (TYPES[code] ?? GROUPS[Math.floor(code / 10)] ?? `type ${code}`) : null;

/** @param {number | null} mmsi */
export function chooseVessel(mmsi) {
  state.chosenMmsi = mmsi;
  changed("chosenMmsi");
}
