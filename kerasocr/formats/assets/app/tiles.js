// Loading a scan's tiles. Level 0 is the scan at full size, and each further level halves it.

import { about, sleep } from "dom";
import store from "store";

const MOST_KEPT = 200; // decoded tiles, of a megabyte each
const MOST_LOADING = 4; // A browser opens six connections, and an edit must never wait for one.
const RETRY_DELAY = 150;
const ERROR_LIFETIME = 3000; // milliseconds

const SIZE = about.tile;
const known = new Map(); // in order of last use
const waiting = new Set();
let loading = 0;

export const topLevel = page =>
  Math.max(0, Math.ceil(Math.log2(Math.max(page.width, page.height) / SIZE)));

/** The level to show at a scale, which is in screen pixels per pixel of the page. */
export const levelFor = (page, scale) =>
  Math.min(topLevel(page), Math.max(0, Math.floor(0.3 - Math.log2(scale))));

/**
 * Return the tiles that cover a box of the page, and start to load them.
 *
 * A tile has its `x` and `y` within its level, the promise `loaded` and then an `image` or an
 * `error`. Urgent clients are served first. A tile that no client `wants` any more is not fetched.
 */
export function tilesIn(page, level, [left, top, right, bottom], client) {
  const span = SIZE * 2 ** level;
  const tiles = [];
  for (
    let row = Math.max(0, Math.floor(top / span));
    row * span < Math.min(bottom, page.height);
    row++
  ) {
    for (
      let column = Math.max(0, Math.floor(left / span));
      column * span < Math.min(right, page.width);
      column++
    ) {
      tiles.push(request([page.id, level, column, row], client));
    }
  }
  queueMicrotask(loadMore);
  return tiles;
}

function request(address, client) {
  const key = address.join();
  let tile = known.get(key);
  if (!tile) {
    tile = { key, address, x: address[2] * SIZE, y: address[3] * SIZE, clients: new Set() };
    tile.loaded = new Promise((resolve, reject) => Object.assign(tile, { resolve, reject }));
    tile.loaded.catch(() => {}); // Each client reports a failure in its own way.
    waiting.add(tile);
  }
  if (!tile.image) tile.clients.add(client);
  known.delete(key);
  known.set(key, tile);
  if (known.size > MOST_KEPT) known.delete(known.keys().next().value);
  return tile;
}

function loadMore() {
  const hasClient = (tile, test) => [...tile.clients].some(test);
  while (loading < MOST_LOADING && waiting.size) {
    const queue = [...waiting];
    const tile = queue.find(tile => hasClient(tile, client => client.urgent)) ?? queue[0];
    waiting.delete(tile);
    if (hasClient(tile, client => client.wants(tile))) {
      load(tile);
    } else {
      known.delete(tile.key);
      tile.resolve();
    }
  }
}

async function load(tile) {
  loading++;
  try {
    const jpeg = await store.tile(...tile.address);
    if (jpeg) {
      tile.image = await createImageBitmap(jpeg);
      tile.clients.clear();
      tile.resolve();
    } else {
      // The server is still decoding the scan.
      sleep(RETRY_DELAY).then(() => {
        waiting.add(tile);
        loadMore();
      });
    }
  } catch (error) {
    tile.error = error;
    tile.reject(error);
    sleep(ERROR_LIFETIME).then(() => known.delete(tile.key));
  }
  loading--;
  loadMore();
}
