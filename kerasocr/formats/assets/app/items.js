// Items are words, lines or form fields, as in the JSON Lines format with an `id`. A label is a
// list of the items that share a group.

import { about, element } from "dom";
import { percent, say } from "language";

export const isField = item => item.field !== undefined;
export const isMark = item => item.kind === "checkbox" || item.kind === "choice";
export const outlineOf = label => label.flatMap(item => item.polygon);
export const confidenceOf = label => Math.min(...label.map(item => item.confidence));
export const isChecked = label => label.every(item => item.checked);
export const textOf = label =>
  label
    .map(item => item.text)
    .filter(Boolean)
    .join(" ");
export const pageName = ({ name, number }) => (number > 1 ? say("pageOf", { name, number }) : name);

const looks = label => JSON.stringify(label.map(i => [i.id, i.text, i.checked, i.polygon]));
export const looksAlike = (a, b) => looks(a) === looks(b);

export function labelsOf(items) {
  const groups = new Map(items.map(item => [item.group, []]));
  for (const item of items) groups.get(item.group).push(item);
  return [...groups.values()];
}

/** The name of the label's colour in the key. */
export function stateOf(label) {
  if (!isChecked(label)) {
    return confidenceOf(label.filter(item => !item.checked)) >= about.sure ? "sure" : "doubtful";
  }
  return textOf(label) || isField(label[0]) ? "checked" : "empty";
}

/** The label's text for people, which spells out ticks and the absence of text. */
export function wordingOf(label) {
  const text = textOf(label);
  if (label[0].kind === "checkbox" && text) {
    return say(text === "true" ? "showTicked" : "showUnticked");
  }
  return text || `(${say(isField(label[0]) ? "blank" : isChecked(label) ? "notText" : "unread")})`;
}

export function badgeOf(label) {
  const unchecked = label.filter(item => !item.checked);
  return element(
    "small",
    { className: stateOf(label) },
    unchecked.length ? percent(confidenceOf(unchecked)) : "✓",
  );
}
