// The offline file's edits, and whether a saved file holds them.
//
// The browser keeps each edit under a key of its own, so two tabs never overwrite each other.
// An entry is { page, edit, time, undone, inFile }, where `page` is the page's key.

import { memory } from "dom";

const entries = new Map(); // by the edit's id
let pageKeys;
let latest = 0;

function read(key) {
  if (!key.startsWith("edit ") || !pageKeys.has(key.split(" ")[1])) return undefined;
  const entry = memory.get(key);
  if (entry) remember(entry);
  return entry;
}

function remember(entry) {
  entries.set(entry.edit.id, entry);
  latest = Math.max(latest, entry.time);
}

/** Load what the browser has kept of these pages, and report the pages that other tabs change. */
export function openJournal(keys, onChange) {
  pageKeys = new Set(keys);
  memory.keys().forEach(read);
  addEventListener("storage", event => {
    const entry = read(event.key?.replace("kerasocr ", "") ?? "");
    if (entry) onChange(entry.page);
  });
}

export function write(entry) {
  remember(entry);
  memory.set(`edit ${entry.page} ${entry.edit.id}`, entry);
}

export const nextTime = () => Math.max(Date.now(), latest + 1);
export const entryOf = editId => entries.get(editId);
export const allEntries = () => [...entries.values()].sort((a, b) => a.time - b.time);
export const editsOf = page =>
  allEntries()
    .filter(entry => entry.page === page.key && !entry.undone)
    .map(entry => entry.edit);

/** The edits that the last saved file lacks, and the undone ones that it still has. */
export const unsaved = () =>
  allEntries().filter(entry => Boolean(entry.inFile) === Boolean(entry.undone));
