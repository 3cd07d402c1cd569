// Text that was typed but not confirmed. The browser keeps it per word, so that it outlives the
// tab and follows its word through moving and linking.

import { memory } from "dom";

const keyOf = (page, item) => `draft ${page.key} ${item.id}`;

/** An item's text with whatever has been typed for it. */
export const typedText = (page, item) => memory.get(keyOf(page, item)) ?? item.text;

/** Keep the parts that wording.js has made of a typed text. */
export function keepDrafts(page, parts) {
  for (const { items, text } of parts) {
    items.forEach((item, i) => {
      const typed = i ? "" : text;
      if (typed === item.text) dropDrafts(page, [item]);
      else memory.set(keyOf(page, item), typed);
    });
  }
}

export function dropDrafts(page, items) {
  for (const item of items) memory.delete(keyOf(page, item));
}
