// What this tab is showing, and the one way in which it is changed.
//
// The other modules listen for these events on the window:
//   page       another page is open
//   items      the open page's items have changed
//   selection  another word is selected; `detail.reveal` asks for it to be brought into view
//   stored     this tab or another has stored an edit

import { notify } from "dom";
import { bounds, contains, thickness } from "geometry";
import { labelsOf } from "items";
import { say } from "language";
import store from "store";

export const session = { page: undefined, labels: [], label: undefined, word: undefined };

const done = [];
const undone = []; // this tab's edits, as { page, edit }
let latestOpening = 0;

const announce = (type, detail) => dispatchEvent(new CustomEvent(type, { detail }));

export const labelOf = word => session.labels.find(label => label.includes(word));
export const itemById = id => session.labels.flat().find(item => item.id === id);

/** The item at a point. Of several, the thinnest wins, since it is the hardest to hit elsewhere. */
export function itemAt(point) {
  return session.labels
    .flat()
    .filter(item => contains(item.polygon, point))
    .sort((a, b) => thickness(a.polygon) - thickness(b.polygon))[0];
}

export function select(word, reveal = false) {
  Object.assign(session, { word, label: labelOf(word) });
  announce("selection", { reveal });
}

function show(page, items) {
  const isAnother = page.id !== session.page?.id;
  session.page = page;
  session.labels = labelsOf(items.map(item => ({ ...item, box: bounds(item.polygon) })));
  session.word = isAnother ? undefined : itemById(session.word?.id);
  session.label = labelOf(session.word);
  if (isAnother) announce("page");
  announce("items");
}

/** Open a page, and select one of its items if an id is given. */
export async function open(pageId, itemId) {
  const opening = ++latestOpening;
  if (pageId !== session.page?.id) {
    const { page, items } = await store.page(pageId);
    if (opening !== latestOpening) return;
    show(page, items);
  }
  select(itemById(itemId), true);
}

/** Fetch the open page again, since its items may have been changed elsewhere. */
export async function refresh() {
  if (!session.page) return;
  const { labels } = session;
  const { page, items } = await store.page(session.page.id);
  if (labels === session.labels) show(page, items);
}

/** Store an edit. The page changes only after the store has accepted it. */
export async function commit(edit, page = session.page) {
  try {
    const items = await store.edit(page.id, edit);
    if (page.id === session.page.id) show(page, items);
  } catch (error) {
    if (error.isConflict) await refresh();
    throw error;
  }
  done.push({ page, edit });
  undone.length = 0;
  notify("");
  announce("stored");
}

let isReplaying = false;

/** Undo or redo an edit, and show the word that changed. */
async function replay(action, from, to) {
  if (isReplaying) return;
  isReplaying = true;
  try {
    const { page, edit } = from.at(-1) ?? {
      page: session.page,
      edit: await store.lastEdit(session.page.id),
    };
    if (!edit) return notify(say("nothingToUndo"));
    await store[action](edit.id).catch(error => {
      if (error.isConflict) from.pop();
      throw error;
    });
    from.pop();
    to.push({ page, edit });
    await refresh();
    await open(page.id, (action === "undo" ? edit.before : edit.after)[0]?.id);
    notify(say(`${action}Done`));
    announce("stored");
  } finally {
    isReplaying = false;
  }
}

export const canRedo = () => undone.length > 0;

/** Undo this tab's last edit or, if it has made none, the last edit of the open page. */
export const undo = () => session.page && replay("undo", done, undone);
export const redo = () => canRedo() && replay("redo", undone, done);

store.onChangeElsewhere(async () => {
  await refresh();
  announce("stored");
});
