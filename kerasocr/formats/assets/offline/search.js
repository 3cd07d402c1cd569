// Searching the pages of the offline file. Case, accents, spaces and punctuation are ignored.

const FORGIVING_LENGTH = 5; // letters, from which one may be wrong, missing or extra

const fold = text =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

function patternsFor(letters) {
  const exact = letters.join("");
  const around = (i, middle, skip) =>
    letters.slice(0, i).join("") + middle + letters.slice(i + skip).join("");
  if (letters.length < FORGIVING_LENGTH) return [exact];
  return [
    exact,
    letters.flatMap((_, i) => [around(i, ".?", 1), around(i, i ? "." : "", 0)]).join("|"),
  ];
}

/** Return the hits as { page, items }, exact ones first. A hit may run on into the next label. */
export function search(contents, query) {
  const letters = [...fold(query)];
  const hits = new Map();
  for (const pattern of letters.length ? patternsFor(letters) : []) {
    for (const { page, items } of contents) {
      const texts = items.map(item => fold(item.text));
      const owners = texts.flatMap((text, i) => Array(text.length).fill(items[i]));
      for (const { 0: found, index } of texts.join("").matchAll(new RegExp(pattern, "gu"))) {
        const covered = [...new Set(owners.slice(index, index + found.length))];
        const startsWord = owners[index - 1] !== owners[index];
        const isKnown = covered.some(item => hits.has(item));
        if (isKnown || (covered.length > 1 && page.unit === "word" && !startsWord)) continue;
        const hit = { page, items: covered };
        for (const item of covered) hits.set(item, hit);
      }
    }
  }
  return [...new Set(hits.values())];
}
