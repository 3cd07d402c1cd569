// Outlines in pixels of the page. A point is [x, y]. An outline runs along the top of its text in
// reading direction and back along the bottom, with as many points on each edge.

export const plus = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1]];
export const minus = (a, b) => plus(a, b, -1);
export const distance = (a, b) => Math.hypot(...minus(a, b));
const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
const between = (a, b, share = 0.5) => plus(a, minus(b, a), share);

/** Return the top and bottom edges, both in reading direction. */
const edges = polygon => [
  polygon.slice(0, polygon.length / 2),
  polygon.slice(polygon.length / 2).reverse(),
];
const fromEdges = (top, bottom) => [...top, ...bottom.toReversed()];

export function centreLine(polygon) {
  const [top, bottom] = edges(polygon);
  return top.map((point, i) => between(point, bottom[i]));
}

export const thickness = polygon => distance(polygon[0], polygon.at(-1));

/** The angle of the reading direction, in radians clockwise. */
export function direction(polygon) {
  const line = centreLine(polygon);
  const [x, y] = minus(line.at(-1), line[0]);
  return Math.atan2(y, x);
}

const axes = angle => [
  [Math.cos(angle), Math.sin(angle)],
  [-Math.sin(angle), Math.cos(angle)],
];

/** The left, top, right and bottom of some points, measured along axes turned by `angle`. */
export function bounds(points, angle = 0) {
  const [xs, ys] = axes(angle).map(axis => points.map(point => dot(point, axis)));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** The rectangle round some points that reads at `angle`, widened by a margin. */
export function rectangle(points, angle = 0, margin = 0) {
  const [left, top, right, bottom] = bounds(points, angle);
  const [along, down] = axes(angle);
  return [
    [left - margin, top - margin],
    [right + margin, top - margin],
    [right + margin, bottom + margin],
    [left - margin, bottom + margin],
  ].map(([x, y]) => plus(plus([0, 0], along, x), down, y));
}

export const intersects = (a, b) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

/** The share of the first outline that the second covers, judged by their rectangles. */
export function coveredShare(first, second) {
  const [a, b] = [first, second].map(polygon => bounds(polygon, direction(first)));
  const area = ([left, top, right, bottom]) =>
    Math.max(0, right - left) * Math.max(0, bottom - top);
  const shared = area(a.map((side, i) => (i < 2 ? Math.max : Math.min)(side, b[i])));
  return shared / (area(a) || 1);
}

export function contains(polygon, [x, y]) {
  const crossings = polygon.filter(([x1, y1], i) => {
    const [x2, y2] = polygon.at(i - 1);
    return y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1);
  });
  return crossings.length % 2 === 1;
}

export const precedes = (a, b) => bounds(a, direction(a))[0] <= bounds(b, direction(a))[0];

/** Whether the second outline continues the first, as opposed to starting another line. */
export function inOneRow(first, second) {
  const step = minus(centreLine(second)[0], centreLine(first).at(-1));
  const [gap, offset] = axes(direction(first)).map(axis => dot(step, axis));
  return (
    Math.abs(offset) < 0.8 * Math.max(thickness(first), thickness(second)) + 0.4 * Math.max(0, gap)
  );
}

/** One outline round several that follow each other: a rectangle, unless they lie on a curve. */
export function joined(polygons) {
  const [tops, bottoms] = [0, 1].map(edge => polygons.flatMap(polygon => edges(polygon)[edge]));
  const curved = fromEdges(tops, bottoms);
  const [straight] = [polygons[0], curved]
    .map(guide => rectangle(curved, direction(guide)))
    .sort((a, b) => thickness(a) - thickness(b));
  return thickness(straight) < 1.4 * Math.max(...polygons.map(thickness)) ? straight : curved;
}

/** Cut an outline across at a point. Return both parts, and the first one's share of the length. */
export function cutAt(polygon, point) {
  const line = centreLine(polygon);
  const [{ i, share }] = line
    .slice(1)
    .map((end, i) => {
      const step = minus(end, line[i]);
      const share = Math.min(
        0.98,
        Math.max(0.02, dot(minus(point, line[i]), step) / dot(step, step) || 0),
      );
      return { i, share, gap: distance(point, between(line[i], end, share)) };
    })
    .sort((a, b) => a.gap - b.gap);
  const cut = edge => between(edge[i], edge[i + 1], share);
  const first = fromEdges(...edges(polygon).map(edge => [...edge.slice(0, i + 1), cut(edge)]));
  const second = fromEdges(...edges(polygon).map(edge => [cut(edge), ...edge.slice(i + 1)]));
  return [first, second, length(first) / length(polygon)];
}

export const length = polygon =>
  centreLine(polygon).reduce(
    (sum, point, i, line) => sum + distance(point, line[i - 1] ?? point),
    0,
  );
