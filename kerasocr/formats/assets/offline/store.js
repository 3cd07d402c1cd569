// The store of the offline file, whose pages are in the document. app.js describes its interface.

import { Problem } from "dom";
import { editsOf, entryOf, nextTime, openJournal, write } from "journal";
import { say } from "language";
import { replay } from "replay";
import { search } from "search";

const listeners = [];

/** For each page: its record, the `original` items, the present `items`, `crops` and `tiles`. */
export const contents = [...document.querySelectorAll("script.page")].map((script, i) => {
  const { items: original, crops, tiles, ...page } = JSON.parse(script.textContent);
  const byOutline = new Map(original.map(item => [String(item.polygon), item]));
  return { page: { ...page, id: i + 1 }, original, byOutline, crops, tiles };
});

function setItems(content, items) {
  content.items = items;
  Object.assign(content.page, {
    items: items.length,
    checked: items.filter(item => item.checked).length,
  });
}

export function rebuild(pageKey) {
  for (const content of contents.filter(({ page }) => page.key === pageKey)) {
    setItems(content, replay(content.original, editsOf(content.page), content.page));
  }
}

function contentOf(id) {
  if (!contents[id - 1]) throw new Problem(say("noSuchPage"));
  return contents[id - 1];
}

const conflict = () => Object.assign(new Problem(say("conflict")), { isConflict: true });
const idsOf = edit => [...edit.before, ...edit.after].map(word => word.id);

function setUndone(editId, undone) {
  const entry = entryOf(editId);
  const ids = idsOf(entry.edit);
  const later = editsOf({ key: entry.page }).filter(edit => entryOf(edit.id).time > entry.time);
  if (later.flatMap(idsOf).some(id => ids.includes(id))) throw conflict();
  write({ ...entry, undone });
  rebuild(entry.page);
}

openJournal(
  contents.map(({ page }) => page.key),
  pageKey => {
    rebuild(pageKey);
    listeners.forEach(listener => listener());
  },
);
contents.forEach(({ page }) => rebuild(page.key));

const everyItem = () => contents.flatMap(({ page, items }) => items.map(item => ({ page, item })));

export default {
  async summary() {
    const total = { items: 0, checked: 0 };
    const fields = new Map();
    for (const {
      item: { field: name, checked },
    } of everyItem()) {
      if (name !== undefined && !fields.has(name)) fields.set(name, { name, items: 0, checked: 0 });
      for (const count of [total, fields.get(name)].filter(Boolean)) {
        count.items++;
        count.checked += Boolean(checked);
      }
    }
    return { pages: contents.length, ...total, fields: [...fields.values()] };
  },

  listPages: async (name, offset, limit) =>
    contents
      .map(({ page }) => page)
      .filter(page => page.name.toLowerCase().includes(name.toLowerCase()))
      .slice(offset, offset + limit),

  page: async id => contentOf(id),

  async tile(id, ...address) {
    const bytes = atob(contentOf(id).tiles[address.join()]);
    return new Blob([Uint8Array.from(bytes, byte => byte.charCodeAt(0))], { type: "image/jpeg" });
  },

  read: async () => ({}), // There is no model here, so the user types the text.

  async edit(id, made) {
    const content = contentOf(id);
    const { key, width, height, reading } = content.page;
    const isAsShown = word =>
      content.items.some(item => item.id === word.id && item.text === word.text);
    if (!made.before.every(isAsShown)) throw conflict();
    const edit = { ...made, width, height, reading };
    write({ page: key, edit, time: nextTime() });
    setItems(content, replay(content.items, [edit], content.page));
    return content.items;
  },

  lastEdit: async id => editsOf(contentOf(id).page).at(-1),
  undo: async editId => setUndone(editId, true),
  redo: async editId => setUndone(editId, false),

  doubtful: async ({ page: id, field }, limit) =>
    everyItem()
      .filter(
        ({ page, item }) =>
          !item.checked && (id ?? page.id) === page.id && (field ?? item.field) === item.field,
      )
      .sort((a, b) => a.item.confidence - b.item.confidence)
      .slice(0, limit)
      .map(({ page, item }) => ({ page, items: [item] })),

  search: async (query, limit) => search(contents, query).slice(0, limit),
  onChangeElsewhere: listener => listeners.push(listener),
};
