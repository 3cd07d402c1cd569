// Pictures of single words, cut from the tiles and turned level.

import { element } from "dom";
import { bounds, direction, distance, rectangle, thickness } from "geometry";
import { isField, isMark, outlineOf } from "items";
import { levelFor, tilesIn } from "tiles";

const LONGEST_SIDE = 2400; // pixels of a crop that is only looked at

/** Draw a rectangle of the page so that it fills a canvas, and return the drawing context. */
async function cut(canvas, page, corners, scale, client) {
  const level = levelFor(page, scale);
  const factor = 2 ** level;
  const tiles = tilesIn(page, level, bounds(corners), client);
  await Promise.all(tiles.map(tile => tile.loaded));

  // The tiles are first put together unturned, since they would otherwise show their seams.
  const [left, top, right, bottom] = bounds(corners).map(side => Math.floor(side / factor));
  const patch = element("canvas", { width: right - left + 1, height: bottom - top + 1 });
  for (const { image, x, y } of tiles) {
    if (image) patch.getContext("2d").drawImage(image, x - left, y - top);
  }

  canvas.width = Math.max(1, Math.round(scale * distance(corners[0], corners[1])));
  canvas.height = Math.max(1, Math.round(scale * thickness(corners)));
  const context = Object.assign(canvas.getContext("2d"), {
    fillStyle: "#fff",
    imageSmoothingQuality: "high",
  });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(scale, scale);
  context.rotate(-direction(corners));
  context.translate(-corners[0][0], -corners[0][1]);
  context.drawImage(
    patch,
    left * factor,
    top * factor,
    patch.width * factor,
    patch.height * factor,
  );
  return context;
}

export const isColumn = item => Boolean(item.vertical) && !isField(item);

/**
 * Show items with a little of their surroundings, which are paler. `size` is the crop's shorter
 * side in CSS pixels. With `upright`, a column stands as it was written.
 */
export async function showCrop(canvas, page, items, { size, upright = false, urgent = false }) {
  const [first] = items;
  const angle = direction(first.polygon) - (upright && isColumn(first) ? Math.PI / 2 : 0);
  // A tick or a circle often runs far outside its box.
  const height = thickness(first.polygon);
  const margin = isMark(first) ? Math.min(0.8 * height, page.width / 40) : 0.15 * height + 1;
  const corners = rectangle(outlineOf(items), angle, margin);
  const sides = [distance(corners[0], corners[1]), thickness(corners)];
  const scale = Math.min(
    (size * devicePixelRatio) / Math.min(...sides),
    LONGEST_SIDE / Math.max(...sides),
  );
  const context = await cut(canvas, page, corners, scale, {
    urgent,
    wants: () => canvas.isConnected,
  });
  if (isField(first)) return;
  context.fillStyle = "#fff7";
  context.fill(
    new Path2D([corners, ...items.map(item => item.polygon)].map(p => `M${p.join("L")}Z`).join("")),
    "evenodd",
  );
}

/** Return an item's picture at the scan's resolution, as a PNG in base 64, for training. */
export async function trainingCrop(page, item) {
  const canvas = element("canvas");
  const angle = direction(item.polygon) - (isColumn(item) ? Math.PI / 2 : 0);
  const corners = rectangle(item.polygon, angle, 0.05 * thickness(item.polygon));
  await cut(canvas, page, corners, 1, { urgent: true, wants: () => true });
  return canvas.toDataURL("image/png").split(",")[1];
}
