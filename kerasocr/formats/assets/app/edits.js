// What each editing action means. Every edit replaces the items `before` by the items `after`,
// in the form that kerasocr/labels/edits.py describes.

import { randomId } from "dom";
import { cutAt, joined } from "geometry";
import { confidenceOf } from "items";

function record({ id, text, polygon, confidence, vertical, field, checked = false }) {
  const rounded = polygon.map(point => point.map(value => Math.round(10 * value) / 10));
  return { id, text, polygon: rounded, confidence, vertical, field, checked };
}

const edit = (action, before, after, more) => ({
  id: randomId(),
  action,
  before: before.map(record),
  after: after.map(record),
  ...more,
});

function merged(items) {
  if (items.length === 1) return items[0];
  const polygon = joined(items.map(item => item.polygon));
  return { ...items[0], polygon, confidence: confidenceOf(items) };
}

/** Confirm a label, whose text is shared among its words as wording.js describes. */
export function confirm(parts) {
  const after = parts.map(({ items, text }) => ({ ...merged(items), text, checked: true }));
  return edit(
    "confirm",
    parts.flatMap(part => part.items),
    after,
  );
}

export const uncheck = label =>
  edit(
    "uncheck",
    label,
    label.map(item => ({ ...item, checked: false })),
  );

export const add = item => edit("add", [], [{ ...item, id: randomId() }]);

export const move = (item, polygon) => edit("move", [item], [{ ...item, polygon }]);

/**
 * Cut an item at a point. Its text is cut at the nearest space, or else at the nearest letter.
 * The parts of a word stay in its label, while those of a line become two lines.
 */
export function split(item, text, point, unit) {
  const [first, second, share] = cutAt(item.polygon, point);
  const letters = [...text];
  const guess = share * letters.length;
  const [cut = Math.round(guess)] = letters
    .flatMap((letter, i) => (letter === " " ? i : []))
    .sort((a, b) => Math.abs(a - guess) - Math.abs(b - guess));
  const part = (id, polygon, some) => ({
    ...item,
    id,
    polygon,
    text: some.join("").trim(),
    checked: false,
  });
  const after = [
    part(item.id, first, letters.slice(0, cut)),
    part(randomId(), second, letters.slice(cut)),
  ];
  return edit("split", [item], after, unit === "line" && { labels: [[after[1].id]] });
}

export const join = (items, text) =>
  edit("join", items, [{ ...merged(items), text, checked: false }]);

function regroup(action, labels) {
  return edit(action, labels.flat(), labels.flat(), {
    labels: labels.map(label => label.map(item => item.id)),
  });
}

/** Put words at the end of a label. They may be in it already, which changes its order. */
export const link = (label, words) =>
  regroup("link", [[...label.filter(item => !words.includes(item)), ...words]]);

export function unlink(label, word) {
  const rest = label.filter(item => item !== word);
  return regroup("unlink", word === label[0] ? [[word], rest] : [rest, [word]]);
}
