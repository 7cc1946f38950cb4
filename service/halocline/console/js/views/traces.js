// Bearings over time, joined into lines.

const JUMP_DEG = 45;

/**
 * A line ends where its style changes, and where it jumps: from edge to edge, or to a line array's other side.
 * @template {[string | number, number | null, ...unknown[]]} Mark A key, a bearing, and anything else.
 * @template {string} Style
 * @param {{ time: number, marks: Mark[] }[]} seconds Oldest first.
 * @param {import("./waterfall.js").Chart} chart
 * @param {(mark: Mark) => Style} styleOf
 */
export function traces(seconds, chart, styleOf) {
  /** @type {{ key: Mark[0], style: Style, points: Point[] }[]} */
  const lines = [];
  /** @type {Map<Mark[0], typeof lines[0]>} */
  const open = new Map();
  for (const { time, marks } of seconds) {
    for (const mark of marks) {
      if (mark[1] === null) continue;
      const [key, point, style] = [mark[0], chart.at(mark[1], time), styleOf(mark)];
      const current = open.get(key);
      const last = current?.points.at(-1);
      const joins = last && Math.abs(last.x - point.x) < (chart.width * JUMP_DEG) / 360;
      if (joins) current?.points.push(point);
      if (joins && current?.style === style) continue;
      const next = { key, style, points: [point] };
      open.set(key, next);
      lines.push(next);
    }
  }
  return lines;
}
