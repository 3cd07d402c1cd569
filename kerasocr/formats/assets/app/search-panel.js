// Searching all pages, with each hit shown as a picture.

import { CropList } from "crop-list";
import { $, isComposing, onPause } from "dom";
import { say } from "language";
import { drawHalo } from "outlines";
import { session } from "session";
import { addPanel, openTab, step } from "sidebar";
import store from "store";
import { overlays, redraw } from "viewer";

let query = "";
let isCut = false;
let searching;

const list = new CropList($("search-list"), {
  async more(entries, count) {
    const hits = query ? await store.search(query, entries.length + count) : [];
    if (entries === list.entries) {
      isCut = hits.length === entries.length + count;
      showCount(hits.length);
    }
    return hits.slice(entries.length);
  },
  empty: () => (query ? "noHits" : "helpSearch"),
});

function showCount(count) {
  $("count").textContent = query ? say(isCut ? "manyHits" : "hits", { count }) : "";
  $("exports").hidden = !count;
  redraw();
}

function search() {
  const typed = $("search").value.trim();
  if (typed === query && searching) return searching;
  query = typed;
  searching = list.reset();
  searching.catch(() => {
    searching = undefined;
  });
  return searching;
}

overlays.add((context, pixel) => {
  if (openTab !== "search") return;
  const hits = list.entries.filter(entry => entry.page.id === session.page.id);
  drawHalo(
    context,
    hits.flatMap(({ items }) => items.map(item => item.polygon)),
    pixel,
    false,
  );
});

onPause($("search"), async () => {
  await search();
});
$("search").onkeydown = async event => {
  if (event.key !== "Enter" || isComposing(event)) return;
  await search();
  if (list.entries.length) await step(event.shiftKey ? -1 : 1);
};
addEventListener("translated", () => showCount(list.entries.length));
addPanel("search", {
  async enter() {
    $("search").focus();
    searching = undefined; // The text may have been edited since the last search.
    await search();
  },
  step: by => list.step(by, false),
});
