// The list of pages, by file name.

import { $, element, isComposing, notify, onPause } from "dom";
import { pageName } from "items";
import { say } from "language";
import { List } from "list";
import { open, session } from "session";
import { addPanel } from "sidebar";
import store from "store";
import { stepInOrder } from "text-panel";

const list = new List($("pages-list"), {
  row: page =>
    element(
      "button",
      { onclick: () => open(page.id) },
      element("span", {}, pageName(page)),
      element(
        "small",
        { className: page.items && page.checked === page.items ? "checked" : "" },
        say("progress", page),
      ),
    ),
  more: (entries, count) => store.listPages($("filter").value, entries.length, count),
  empty: () => "noSuchPage",
});

const openIndex = () => list.entries.findIndex(page => page.id === session.page?.id);

async function reset() {
  await list.reset();
  list.mark(openIndex());
}

/** Open the next or the previous page of the list, or its first if the open page is not in it. */
async function turn(by) {
  if (!list.entries.length) await list.reset();
  while ([-1, list.entries.length - 1].includes(openIndex()) && (await list.extend(1000)));
  const page = list.entries[openIndex() < 0 ? 0 : openIndex() + by];
  if (page) await open(page.id);
  else notify(say(by > 0 ? "atEnd" : "atStart"));
}

$("previous-page").onclick = () => turn(-1);
$("next-page").onclick = () => turn(1);
addEventListener("items", () => {
  const index = openIndex();
  const items = session.labels.flat();
  if (index >= 0) {
    Object.assign(list.entries[index], {
      items: items.length,
      checked: items.filter(item => item.checked).length,
    });
    list.redraw(index);
  }
  list.mark(index);
});
addEventListener("translated", () => list.entries.forEach((_, i) => list.redraw(i)));
onPause($("filter"), reset);
$("filter").onkeydown = async event => {
  if (event.key !== "Enter" || isComposing(event)) return;
  await reset();
  if (list.entries.length) await open(list.entries[0].id);
};
addPanel("pages", { enter: reset, step: stepInOrder });
