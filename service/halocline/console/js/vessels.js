// AIS vessels as seen from the platform on show.

import { lineTo, placeOf } from "./geo.js";
import { shownPlatform, state } from "./state.js";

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
