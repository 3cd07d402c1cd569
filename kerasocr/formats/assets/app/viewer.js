// The view of the scan: what part of it is shown, and painting it.

import { $ } from "dom";
import { bounds, intersects, thickness } from "geometry";
import { outlineOf } from "items";
import { say } from "language";
import { drawHalo, drawOutlines, drawReading } from "outlines";
import { session } from "session";
import { levelFor, tilesIn, topLevel } from "tiles";

const LARGEST_SCALE = 16;
const READING_SIZE = 36; // screen pixels of a selected word's height
const LINGERING = 2000; // milliseconds on a page, after which the user is likely to zoom in
const PATIENCE = 400; // milliseconds before a slow scan is explained

const canvas = $("canvas");
const context = canvas.getContext("2d");
const view = { x: 0, y: 0, scale: 1, isFitted: true }; // (x, y) is the page's point in the middle
let frame;
let shownTiles = [];
let slowTimer;
const client = { urgent: true, wants: tile => shownTiles.includes(tile) };
const watched = new WeakSet();

/** Functions (context, pixel) that draw over the scan, below the outlines. */
export const overlays = new Set();

/** The direction on the page, in radians, that runs to the right on the screen. */
export const viewAngle = () => (session.page.rotation * Math.PI) / 180;
export const pixelSize = () => 1 / view.scale;

function toScreen() {
  return new DOMMatrix()
    .translate(canvas.clientWidth / 2, canvas.clientHeight / 2)
    .scale(view.scale)
    .rotate(-session.page.rotation)
    .translate(-view.x, -view.y);
}

export function toPage([x, y]) {
  const point = toScreen().inverse().transformPoint({ x, y });
  return [point.x, point.y];
}

const visibleArea = () =>
  bounds(
    [
      [0, 0],
      [canvas.clientWidth, canvas.clientHeight],
    ].map(toPage),
  );

// Painting

function note(message, isError = false) {
  clearTimeout(slowTimer);
  slowTimer = undefined;
  Object.assign($("scan-note"), {
    textContent: message,
    hidden: !message,
    className: isError ? "error" : "",
  });
}

function drawScan(page, area) {
  const top = topLevel(page);
  const sharp = levelFor(page, view.scale * devicePixelRatio);
  const seam = 0.5 / view.scale;
  shownTiles = [];
  context.fillStyle = "#e9e7e1";
  context.fillRect(0, 0, page.width, page.height);
  for (const level of new Set([top, Math.min(top, sharp + 2), sharp])) {
    // Coarse ones stand in.
    for (const tile of tilesIn(page, level, area, client)) {
      const { image, x, y } = tile;
      const factor = 2 ** level;
      shownTiles.push(tile);
      if (image) {
        context.drawImage(
          image,
          x * factor,
          y * factor,
          image.width * factor + seam,
          image.height * factor + seam,
        );
      } else if (!watched.has(tile)) {
        watched.add(tile);
        tile.loaded.then(redraw, redraw);
      }
    }
  }
  const failed = shownTiles.find(tile => tile.error);
  if (failed) note(failed.error.message, true);
  else if (shownTiles.every(tile => tile.image)) note("");
  else if ($("scan-note").hidden) slowTimer ??= setTimeout(() => note(say("preparing")), PATIENCE);
}

function draw() {
  const { page, labels, label, word } = session;
  const pixel = pixelSize();
  if (!page) return;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(toScreen()));
  const area = visibleArea();
  drawScan(page, area);
  if ($("readings").checked) {
    for (const item of labels.flat()) {
      if (intersects(item.box, area)) drawReading(context, item, pixel);
    }
  }
  for (const item of label ?? []) drawHalo(context, [item.polygon], pixel, item === word);
  for (const overlay of overlays) overlay(context, pixel);
  if ($("outlines").checked) drawOutlines(context, labels, area, pixel);
}

export function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

// Moving

const wholePage = () => [
  [0, 0],
  [session.page.width, session.page.height],
];

function scaleToFit(points) {
  const [left, top, right, bottom] = bounds(points, viewAngle());
  return Math.min(canvas.clientWidth / (right - left), canvas.clientHeight / (bottom - top));
}

function centreOn(points, scale, isFitted) {
  const [left, top, right, bottom] = bounds(points);
  Object.assign(view, { x: (left + right) / 2, y: (top + bottom) / 2, scale, isFitted });
  redraw();
}

export const fit = () => centreOn(wholePage(), Math.min(4, 0.97 * scaleToFit(wholePage())), true);

/** Move the page so that one of its points lies at a point of the screen. */
function pin([x, y], screenPoint) {
  const [nowX, nowY] = toPage(screenPoint);
  Object.assign(view, { x: view.x + x - nowX, y: view.y + y - nowY, isFitted: false });
  redraw();
}

export const pan = (right, down) => pin(toPage([0, 0]), [right, down]);

export function zoom(factor, around = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
  const point = toPage(around);
  const smallest = Math.min(1, scaleToFit(wholePage()) / 2);
  view.scale = Math.min(LARGEST_SCALE, Math.max(smallest, view.scale * factor));
  pin(point, around);
}

function reveal({ label, word }) {
  const comfortable = Math.max(
    READING_SIZE / thickness(word.polygon),
    canvas.clientWidth / session.page.width,
  );
  centreOn(outlineOf(label), Math.min(3, comfortable, 0.8 * scaleToFit(outlineOf(label))), false);
  // Near an edge, show more of the page instead of what lies beyond it.
  const [left, top, right, bottom] = visibleArea();
  const { width, height } = session.page;
  const within = (middle, reach, size) =>
    2 * reach > size ? size / 2 : Math.min(size - reach, Math.max(reach, middle));
  view.x = within(view.x, 0.4 * (right - left), width);
  view.y = within(view.y, 0.4 * (bottom - top), height);
}

addEventListener("page", () => {
  note("");
  fit();
  // A large JPEG is decoded in one pass, so that starts while the user looks at the whole sheet.
  const { page } = session;
  const waitingToZoom = { wants: () => session.page.id === page.id };
  setTimeout(() => tilesIn(page, 0, [0, 0, 1, 1], waitingToZoom), LINGERING);
});
addEventListener("items", redraw);
// The editor opens on the same event and makes the canvas smaller, so the view moves after that.
addEventListener("selection", ({ detail }) =>
  queueMicrotask(() => {
    if (session.word && (detail.reveal || !intersects(session.word.box, visibleArea()))) {
      reveal(session);
    }
    redraw();
  }),
);
$("outlines").onchange = $("readings").onchange = redraw;

new ResizeObserver(() => {
  if (session.page && view.isFitted && !session.word) fit();
  draw(); // at once, or the old picture would show stretched
}).observe(canvas);
