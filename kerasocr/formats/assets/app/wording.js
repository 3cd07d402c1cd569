// Sharing the text that was typed for a label among the label's words.

import { inOneRow } from "geometry";

// In changed letters: dropping a word or putting two in one outline, and joining outlines.
const UNEVEN_COST = 0.5;
const JOINING_COST = 0.75;
const MOST_JOINED = 8; // words of the label that one typed word may replace

function editDistance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const above = row;
    row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(row[j] + 1, above[j + 1] + 1, above[j] + (a[i] !== b[j])));
    }
  }
  return row.at(-1);
}

/** Cut a word that is printed on several lines into the pieces that were read, keeping hyphens. */
function pieces(items, word) {
  let rest = word;
  return items.map((item, i) => {
    const read = item.text.replace(/-$/, "");
    const last = i === items.length - 1;
    const size = last ? rest.length : read.length + (rest[read.length] === "-");
    const text = rest.slice(0, size);
    rest = rest.slice(size);
    const hyphen = !last && read !== item.text && !text.endsWith("-");
    return { items: [item], text: hyphen ? `${text}-` : text };
  });
}

/**
 * Return parts, each with a `text` and the `items` that it replaces.
 *
 * A part with several items joins them, and one with no text marks its item as not text. Of all
 * the ways to share the typed words, this is the one that changes the fewest letters.
 */
export function share(label, typed) {
  if (label.length === 1) return [{ items: label, text: typed.trim() }];
  const words = typed.split(/\s+/).filter(Boolean);
  const read = label.filter(item => item.text);
  if (words.length === read.length && !read.some(item => item.text.includes(" "))) {
    return label.map(item => ({ items: [item], text: words[read.indexOf(item)] ?? "" }));
  }
  // best[i][j] is the cheapest way to give the first j words to the first i items.
  const best = [[{ cost: 0, parts: [] }], ...label.map(() => [])];
  function extend(i, j, itemCount, wordCount) {
    const items = label.slice(i, i + itemCount);
    const text = words.slice(j, j + wordCount).join(" ");
    const old = items.map(item => item.text).join("");
    const cost =
      best[i][j].cost +
      editDistance(old.toLowerCase(), text.toLowerCase()) +
      (itemCount > 1 ? JOINING_COST : wordCount === 1 ? 0 : UNEVEN_COST);
    if (best[i + itemCount][j + wordCount]?.cost <= cost) return;
    const inRow = items.slice(1).every((item, k) => inOneRow(items[k].polygon, item.polygon));
    const parts = [...best[i][j].parts, ...(inRow ? [{ items, text }] : pieces(items, text))];
    best[i + itemCount][j + wordCount] = { cost, parts };
  }
  label.forEach((_, i) =>
    best[i].forEach((_, j) => {
      for (let count = 0; j + count <= words.length; count++) extend(i, j, 1, count);
      if (j === words.length) return;
      for (let count = 2; count <= Math.min(MOST_JOINED, label.length - i); count++) {
        extend(i, j, count, 1);
      }
    }),
  );
  return best[label.length][words.length].parts;
}
