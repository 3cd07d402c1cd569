// Drawing the items over the scan. The context is in pixels of the page, and `pixel` is the size
// of one screen pixel in those units.

import { centreLine, direction, intersects, length, thickness } from "geometry";
import { isField, stateOf, wordingOf } from "items";

const FAR = 8; // page pixels per screen pixel, beyond which outlines would hide the map

const style = getComputedStyle(document.documentElement);
export const COLOURS = Object.fromEntries(
  ["sure", "doubtful", "checked", "empty", "selected"].map(name => [
    name,
    style.getPropertyValue(`--${name}`).trim(),
  ]),
);

export function trace(path, points, closed = true) {
  points.forEach((point, i) => path[i ? "lineTo" : "moveTo"](...point));
  if (closed) path.lineTo(...points[0]); // closePath is slow in a path of many parts
  return path;
}

export function stroke(context, path, colour, width, dashes = []) {
  Object.assign(context, {
    strokeStyle: colour,
    lineWidth: width,
    lineJoin: "round",
    lineCap: "round",
  });
  context.setLineDash(dashes);
  context.stroke(path);
}

export function drawOutlines(context, labels, area, pixel) {
  const paths = {
    sure: new Path2D(),
    doubtful: new Path2D(),
    checked: new Path2D(),
    empty: new Path2D(),
  };
  const links = new Path2D();
  const width = Math.min(1.5 * pixel, 4 + pixel / 2);
  for (const label of labels) {
    label.forEach((item, i) => {
      if (intersects(item.box, area)) trace(paths[stateOf([item])], item.polygon);
      if (i) {
        trace(links, [centreLine(label[i - 1].polygon).at(-1), centreLine(item.polygon)[0]], false);
      }
    });
  }
  context.globalAlpha = pixel > FAR ? 0.5 : 1;
  context.fillStyle = `${COLOURS.doubtful}24`; // The tint tells them apart without colour vision.
  context.fill(paths.doubtful);
  stroke(context, links, `${COLOURS.sure}a0`, width);
  for (const [state, path] of Object.entries(paths)) {
    stroke(context, path, COLOURS[state], width, state === "empty" ? [width, 3 * width] : []);
  }
}

export function drawHalo(context, polygons, pixel, strong) {
  const path = polygons.reduce((path, polygon) => trace(path, polygon), new Path2D());
  stroke(context, path, COLOURS.selected + (strong ? "d0" : "70"), 7 * pixel);
}

/** Cover an item with its reading. */
export function drawReading(context, item, pixel) {
  const { polygon } = item;
  const room = length(polygon);
  const size = Math.min(0.75 * thickness(polygon), isField(item) ? 20 * pixel : Infinity);
  if (size < 4 * pixel || !item.text) return;
  const line = centreLine(polygon);
  const text = wordingOf([item]);
  context.save();
  context.fillStyle = "#fffe";
  context.fill(trace(new Path2D(), polygon));
  Object.assign(context, { fillStyle: "#000", textAlign: "center", textBaseline: "middle" });
  const middle = [line[(line.length - 1) >> 1], line[line.length >> 1]];
  context.translate((middle[0][0] + middle[1][0]) / 2, (middle[0][1] + middle[1][1]) / 2);
  context.rotate(direction(polygon));
  if (item.vertical && !isField(item)) {
    const characters = [...text];
    const step = room / characters.length;
    context.rotate(-Math.PI / 2);
    context.font = `${Math.min(size, step)}px sans-serif`;
    characters.forEach((character, i) =>
      context.fillText(character, 0, (i + 0.5) * step - room / 2),
    );
  } else {
    context.font = `${size}px sans-serif`;
    context.fillText(text, 0, 0, room);
  }
  context.restore();
}
