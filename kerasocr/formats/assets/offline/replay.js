// Applying edits to a page's reading. kerasocr/labels/edits.py does the same for a collection.

import {
  bounds,
  coveredShare,
  direction,
  distance,
  intersects,
  precedes,
  thickness,
} from "geometry";
import { isField, labelsOf } from "items";

const boxes = new WeakMap();
const boxOf = ({ polygon }) =>
  boxes.get(polygon) ?? boxes.set(polygon, bounds(polygon)).get(polygon);

/** Whether half of an item lies under the words. A small name within a large one does not count. */
function isCovered(item, words) {
  const near = words.filter(word => intersects(boxOf(item), boxOf(word)));
  if (!near.length) return false;
  if (isField(item) && near[0].field) return near.some(word => word.field === item.field);
  const outlines = new Map(near.map(word => [String(word.polygon), word.polygon]));
  return (
    [...outlines.values()]
      .filter(polygon => thickness(item.polygon) > 0.4 * thickness(polygon))
      .reduce((sum, polygon) => sum + coveredShare(item.polygon, polygon), 0) >= 0.5
  );
}

/** The items that an edit replaces. One that was made on another reading is matched by place. */
function replacedBy(edit, items, page) {
  const ids = new Set([...edit.before, ...edit.after].map(word => word.id));
  const lost = edit.before.filter(word => !items.some(item => item.id === word.id));
  const places = (edit.reading ?? page.reading) === page.reading ? lost : [...lost, ...edit.after];
  return items.filter(
    item => ids.has(item.id) || (places.length && !item.isEdited && isCovered(item, places)),
  );
}

function updated(old, { id, text, polygon, checked = true, confidence, vertical }) {
  const changed = text === old.text ? {} : { value: undefined, place: undefined };
  return {
    ...old,
    ...changed,
    id,
    text,
    polygon,
    checked,
    isEdited: true,
    confidence: confidence ?? old.confidence,
    vertical: vertical ?? old.vertical,
  };
}

function linked(items, ids, group) {
  const members = ids.flatMap(id => items.find(item => item.id === id) ?? []);
  const first = items.find(item => members.includes(item));
  return items.flatMap(item => {
    if (item === first) return members.map(member => ({ ...member, group }));
    return members.includes(item) ? [] : item;
  });
}

/** The item that a new outline follows: the nearest one before it in its row, or else above it. */
function predecessor(items, polygon) {
  const angle = direction(polygon);
  const [, top, , bottom] = bounds(polygon, angle);
  const middle = item => (bounds(item.polygon, angle)[1] + bounds(item.polygon, angle)[3]) / 2;
  const beside = items.filter(
    item => top <= middle(item) && middle(item) <= bottom && !precedes(polygon, item.polygon),
  );
  const above = items.filter(item => middle(item) < top);
  const gap = item => Math.min(...item.polygon.map(point => distance(point, polygon[0])));
  return (beside.length ? beside : above).sort((a, b) => gap(a) - gap(b))[0];
}

function applied(items, edit, page) {
  const replaced = replacedBy(edit, items, page);
  const inserted = new Map();
  if (replaced.length === 1 && edit.after.length === 1 && !edit.labels) {
    // the usual case, done quickly
    return items.with(items.indexOf(replaced[0]), updated(replaced[0], edit.after[0]));
  }
  let anchor = replaced[0] ?? (edit.after[0] && predecessor(items, edit.after[0].polygon));
  for (const word of edit.after) {
    anchor = replaced.find(item => item.id === word.id) ?? anchor;
    const old = replaced.length ? anchor : { confidence: 1, group: edit.id };
    inserted.set(anchor, [...(inserted.get(anchor) ?? []), updated(old, word)]);
  }
  let result = items.flatMap(item => [
    ...(replaced.includes(item) ? [] : [item]),
    ...(inserted.get(item) ?? []),
  ]);
  result.unshift(...(inserted.get(undefined) ?? []));
  edit.labels?.forEach((ids, i) => {
    result = linked(result, ids, `${edit.id} ${i}`);
  });
  return labelsOf(result).flat();
}

export const replay = (items, edits, page) =>
  edits.reduce((result, edit) => applied(result, edit, page), items);
