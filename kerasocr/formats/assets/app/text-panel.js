// The open page's text in reading order, for proofreading.

import { $, element, notify } from "dom";
import { badgeOf, isField, looksAlike, textOf, wordingOf } from "items";
import { say } from "language";
import { List } from "list";
import { itemById, select, session } from "session";
import { addPanel, openTab } from "sidebar";

const list = new List($("text-list"), {
  row(label) {
    const name = isField(label[0]) ? element("small", {}, label[0].field) : "";
    const onclick = () => select(itemById(label[0].id), true);
    return element(
      "button",
      { tabIndex: -1, onclick },
      element("span", {}, name, wordingOf(label)),
      badgeOf(label),
    );
  },
  more: (entries, count) => session.labels.slice(entries.length, entries.length + count),
  empty: () => "noText",
});

let listed = []; // the labels from which the list was made

async function markSelection() {
  const index = () => session.labels.indexOf(session.label);
  while (index() >= list.entries.length && (await list.extend(index() + 20 - list.entries.length)));
  list.mark(index());
}

async function rebuild() {
  const { scrollTop } = list.node;
  const count = list.entries.length;
  listed = session.labels;
  await list.reset();
  if (scrollTop && count > list.entries.length) await list.extend(count - list.entries.length);
  list.node.scrollTop = scrollTop;
  await markSelection();
}

/** Redraw only the rows that an edit has changed, since a large sheet has thousands. */
function update() {
  if (!listed.length || !list.entries.length || listed.length !== session.labels.length) {
    return rebuild();
  }
  listed = session.labels;
  list.entries.forEach((old, i) => {
    list.entries[i] = listed[i];
    if (!looksAlike(old, listed[i])) list.redraw(i);
  });
}

export function stepInOrder(by) {
  const label = session.labels[session.labels.indexOf(session.label) + by];
  if (label) select(label[0], true);
  return Boolean(label);
}

$("copy").onclick = async () => {
  const line = label => (isField(label[0]) ? `${label[0].field}\t` : "") + textOf(label);
  await navigator.clipboard.writeText(session.labels.map(line).filter(Boolean).join("\n"));
  notify(say("copied"));
};

const whileOpen = action => () => openTab === "text" && action();
addEventListener("page", () => {
  listed = [];
  list.node.scrollTop = 0;
});
addEventListener("items", whileOpen(update));
addEventListener("translated", whileOpen(rebuild));
addEventListener("selection", whileOpen(markSelection));
addPanel("text", { enter: rebuild, step: stepInOrder });
