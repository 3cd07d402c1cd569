// The open page's text in reading order, for proofreading.

import { $, element, notify } from "dom";
import { badgeOf, isField, textOf, wordingOf } from "items";
import { say } from "language";
import { List } from "list";
import { select, session } from "session";
import { addPanel } from "sidebar";

const list = new List($("text-list"), {
  row: label =>
    element(
      "button",
      { tabIndex: -1, onclick: () => select(label[0], true) },
      element(
        "span",
        {},
        isField(label[0]) ? element("small", {}, label[0].field) : "",
        wordingOf(label),
      ),
      badgeOf(label),
    ),
  more: (entries, count) => session.labels.slice(entries.length, entries.length + count),
  empty: () => "noText",
});

async function markSelection() {
  const index = session.labels.indexOf(session.label);
  while (index >= list.entries.length && (await list.extend(index + 20 - list.entries.length)));
  list.mark(session.labels.indexOf(session.label));
}

async function rebuild(scrollTop) {
  const count = list.entries.length;
  await list.reset();
  if (scrollTop && count > list.entries.length) await list.extend(count - list.entries.length);
  list.node.scrollTop = scrollTop;
  await markSelection();
}

export function stepInOrder(by) {
  const label = session.labels[session.labels.indexOf(session.label) + by];
  if (label) select(label[0], true);
  return Boolean(label);
}

$("copy").onclick = async () => {
  const lines = session.labels.map(
    label => (isField(label[0]) ? `${label[0].field}\t` : "") + textOf(label),
  );
  await navigator.clipboard.writeText(lines.filter(Boolean).join("\n"));
  notify(say("copied"));
};

addEventListener("page", () => {
  list.node.scrollTop = 0;
});
for (const type of ["items", "translated"])
  addEventListener(type, () => rebuild(list.node.scrollTop));
addEventListener("selection", markSelection);
addPanel("text", { enter: markSelection, step: stepInOrder });
