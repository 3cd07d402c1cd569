// The tools that change outlines and labels.
//
// A tool may have `click(point)`, `hover(point)`, `draw(context, pixel)` and `press(point)`. If
// `press` returns { move, release }, the drag belongs to the tool. Points are on the page.

import { $, Problem, notify } from "dom";
import { dropDrafts, keepDrafts, typedText } from "drafts";
import * as edits from "edits";
import {
  bounds,
  contains,
  cutAt,
  distance,
  inOneRow,
  intersects,
  length,
  minus,
  plus,
  precedes,
  rectangle,
  thickness,
} from "geometry";
import { isField } from "items";
import { say } from "language";
import { COLOURS, stroke, trace } from "outlines";
import { commit, itemAt, itemById, labelOf, select, session } from "session";
import store from "store";
import { overlays, pixelSize, redraw, viewAngle } from "viewer";

const GRIP = 14; // screen pixels within which a corner can be caught
const SMALLEST = 3; // pixels of an outline's shorter side

let active;
export const activeTool = () => active;

const typed = item => typedText(session.page, item);

function choose(name) {
  active = name && { name, ...TOOLS[name]() };
  showTools();
  redraw();
}

function showTools() {
  const { page, labels, label, word } = session;
  $("tools").hidden = !page;
  document.body.classList.toggle(
    "form",
    labels.some(([item]) => isField(item)),
  );
  for (const name in TOOLS) {
    $(name).ariaPressed = name === active?.name;
    $(name).disabled = name !== "add" && !word;
  }
  $("unlink").disabled = !(label?.length > 1);
  $("instruction").hidden = !active;
  $("instruction").textContent = active ? `${say(`${active.name}Hint`)} ${say("cancelHint")}` : "";
  $("canvas").classList.toggle("tool", Boolean(active));
}

async function finish(edit, page = session.page) {
  choose(undefined);
  // Splitting and joining take the typed text into the edit.
  const used = ["split", "join"].includes(edit.action) ? edit.before : [];
  const drafts = used.map(item => ({ items: [item], text: typed(item) }));
  dropDrafts(page, used);
  await commit(edit, page).catch(error => {
    keepDrafts(page, drafts);
    throw error;
  });
  if (page.id === session.page.id) select(itemById(edit.after[0].id));
}

function sketch(context, points, pixel, corners = []) {
  stroke(context, trace(new Path2D(), points), "#fff", 4 * pixel);
  stroke(context, trace(new Path2D(), points), COLOURS.sure, 2 * pixel);
  context.fillStyle = COLOURS.sure;
  for (const [x, y] of corners) {
    context.fillRect(x - 5 * pixel, y - 5 * pixel, 10 * pixel, 10 * pixel);
  }
}

function isUsable(polygon) {
  const isOnPage = intersects(bounds(polygon), [0, 0, session.page.width, session.page.height]);
  return isOnPage && Math.min(thickness(polygon), length(polygon)) >= SMALLEST;
}

async function addItem(polygon) {
  if (!isUsable(polygon)) return choose("add");
  const { page } = session;
  const down = bounds(polygon.slice(0, 2), viewAngle());
  const vertical = page.unit === "line" && down[3] - down[1] > down[2] - down[0];
  choose(undefined);
  notify(say("reading"));
  let failure;
  const reading = await store.read(page.id, polygon).catch(error => {
    failure = error;
  });
  await finish(edits.add({ text: "", confidence: 0, polygon, vertical, ...reading }), page);
  if (failure) throw failure; // The outline is kept, and the user can type its text.
}

/** A dragged box. A tall one is a column on a page of lines, and runs upwards on a map. */
function uprightBox(corners) {
  const level = rectangle(corners, viewAngle());
  const isLine = session.page.unit === "line";
  if (thickness(level) < (isLine ? 1.5 : 2.5) * length(level)) return level;
  return rectangle(corners, viewAngle() + ((isLine ? 1 : -1) * Math.PI) / 2);
}

const slantedBox = points =>
  rectangle(points, Math.atan2(...minus(points[1], points[0]).reverse()));

/** A tool that waits for a click on another word. */
const picking = makeEdit => () => ({
  async click(point) {
    const other = itemAt(point);
    if (other && other !== session.word) await finish(makeEdit(other));
  },
});

const TOOLS = {
  add() {
    const clicks = [];
    let outline;
    const show = polygon => {
      outline = polygon;
      redraw();
    };
    return {
      press(start) {
        if (clicks.length) return undefined;
        return { move: point => show(uprightBox([start, point])), release: () => addItem(outline) };
      },
      click: point => (clicks.push(point) === 3 ? addItem(slantedBox(clicks)) : show(clicks)),
      hover: point => clicks.length && show(slantedBox([...clicks, point])),
      draw: (context, pixel) => outline && sketch(context, outline, pixel, clicks),
    };
  },

  move() {
    let { polygon } = session.word;
    return {
      press(start) {
        const old = session.word.polygon;
        const [nearest] = old.toSorted((a, b) => distance(a, start) - distance(b, start));
        const corner = distance(nearest, start) < GRIP * pixelSize() ? nearest : undefined;
        if (!corner && !contains(old, start)) return undefined;
        return {
          move(point) {
            polygon = old.map(vertex =>
              corner && vertex !== corner ? vertex : plus(vertex, minus(point, start)),
            );
            redraw();
          },
          async release() {
            try {
              if (isUsable(polygon)) await commit(edits.move(session.word, polygon));
            } finally {
              if (active?.name === "move") choose("move");
            }
          },
        };
      },
      click: () => choose(undefined),
      draw: (context, pixel) => sketch(context, polygon, pixel, polygon),
    };
  },

  split() {
    let cut;
    return {
      hover(point) {
        const [, second] = cutAt(session.word.polygon, point);
        cut = contains(session.word.polygon, point) && [second[0], second.at(-1)];
        redraw();
      },
      click: point =>
        contains(session.word.polygon, point) &&
        finish(edits.split(session.word, typed(session.word), point, session.page.unit)),
      draw: (context, pixel) => cut && sketch(context, cut, pixel),
    };
  },

  join: picking(other => {
    const pair = precedes(session.word.polygon, other.polygon)
      ? [session.word, other]
      : [other, session.word];
    if (!inOneRow(pair[0].polygon, pair[1].polygon)) throw new Problem(say("notInOneRow"));
    return edits.join(pair, pair.map(typed).join(""));
  }),

  link: picking(other =>
    edits.link(session.label, session.label.includes(other) ? [other] : labelOf(other)),
  ),
};

for (const name in TOOLS) $(name).onclick = () => choose(name === active?.name ? undefined : name);
$("unlink").onclick = () => finish(edits.unlink(session.label, session.word));
overlays.add((context, pixel) => active?.draw?.(context, pixel));
addEventListener("selection", () => choose(undefined));
addEventListener("items", () =>
  session.word || active?.name === "add" ? showTools() : choose(undefined),
);
addEventListener("translated", showTools);
addEventListener(
  "keydown",
  event => {
    if (event.key !== "Escape" || !active) return;
    event.stopPropagation();
    choose(undefined);
  },
  { capture: true },
);
