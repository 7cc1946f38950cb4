// Positions on the plan.

const EARTH_M = 6_371_009;
const MILE_M = 1852;
/** A vector on the plan shows where a craft will be in so many minutes. */
export const VECTOR_MIN = 6;
export const RADIANS = Math.PI / 180;

/**
 * Range and true bearing on a sphere, which is within a pixel of the ellipsoid on any plan.
 * @param {Place} from
 * @param {Place} to
 */
export function lineTo(from, to) {
  const [lat1, lat2, turn] = [from.lat * RADIANS, to.lat * RADIANS, (to.lon - from.lon) * RADIANS];
  const [sin1, cos1, sin2, cos2] = [Math.sin(lat1), Math.cos(lat1), Math.sin(lat2), Math.cos(lat2)];
  const east = cos2 * Math.sin(turn);
  const north = cos1 * sin2 - sin1 * cos2 * Math.cos(turn);
  const arc = Math.atan2(Math.sqrt(east * east + north * north), sin1 * sin2 + cos1 * cos2 * Math.cos(turn));
  return { rangeM: EARTH_M * arc, bearingDeg: Math.atan2(east, north) / RADIANS };
}

/** The shorter turn, clockwise. @param {number} fromDeg @param {number} toDeg */
export const turnDeg = (fromDeg, toDeg) => ((toDeg - fromDeg + 900) % 360) - 180;

/** @param {number} oneDeg @param {number} otherDeg */
export const apartDeg = (oneDeg, otherDeg) => Math.abs(turnDeg(oneDeg, otherDeg));

/** The point so many pixels from another along a bearing, with north up. @param {Point} from @param {number} bearingDeg @param {number} length */
export const along = (from, bearingDeg, length) => ({
  x: from.x + length * Math.sin(bearingDeg * RADIANS),
  y: from.y - length * Math.cos(bearingDeg * RADIANS),
});

/** How many metres are run in so many minutes. @param {number} speedKn @param {number} minutes */
export const runM = (speedKn, minutes) => (speedKn * MILE_M * minutes) / 60;

/** @param {Pick<Platform, "lat" | "lon"> | undefined} platform @returns {Place | null} */
export const placeOf = (platform) =>
  platform && platform.lat !== null && platform.lon !== null ? { lat: platform.lat, lon: platform.lon } : null;
