// What has not been checked, most doubtful first: everywhere, on one page, or in one form field.

import { focusAnswer } from "answer";
import { CropList, entryKey } from "crop-list";
import { $, about, isComposing, notify } from "dom";
import { say } from "language";
import { select, session } from "session";
import { addPanel, openTab } from "sidebar";
import store from "store";

const menu = $("scope");
let scopes = [];
let scope = {};

const list = new CropList($("check-list"), {
  // Checked entries leave the store's list but stay in this one, so an offset would skip some.
  async more(entries, count) {
    const listed = new Set(entries.map(entryKey));
    const unchecked = entries.filter(({ items, isGone }) => !isGone && !items[0].checked).length;
    const found = await store.doubtful(scope, unchecked + count);
    return found.filter(entry => !listed.has(entryKey(entry)));
  },
  empty: () => "allChecked",
});

/** Fill the menu, given each form field's { name, items, checked }. */
export function showScopes(fields) {
  // Forms start with their first field.
  const chosen = menu.length ? menu.selectedIndex : fields.length ? 2 : 0;
  scopes = [
    () => ({}),
    () => ({ page: session.page?.id }),
    ...fields.map(({ name }) => () => ({ field: name })),
  ];
  const captions = [
    say("allPages"),
    say("thisPage"),
    ...fields.map(field => say("fieldScope", field)),
  ];
  menu.replaceChildren(...captions.map(caption => new Option(caption)));
  menu.selectedIndex = chosen;
  $("tables").hidden = !fields.length;
}

async function start() {
  scope = scopes[menu.selectedIndex]();
  await list.reset();
  if (!(await list.step(1, true)) && !list.entries.length) select(undefined);
}

async function changeScope(by) {
  if (!scopes[menu.selectedIndex + by]) return false;
  menu.selectedIndex += by;
  await start();
  if (!session.label) menu.focus();
  return true;
}

async function step(by, afterAnswer) {
  const wasDoubtful = session.word?.confidence < about.sure;
  if (await list.step(by, afterAnswer)) {
    if (afterAnswer && wasDoubtful && session.word?.confidence >= about.sure) {
      notify(say(scope.field === undefined ? "restIsSure" : "restOfFieldIsSure"));
    }
    return true;
  }
  if (!afterAnswer || scope.field === undefined) return false;
  const finished = scope.field;
  while (await changeScope(1)) {
    if (!list.entries.length) continue;
    notify(say("nextField", { finished, next: scope.field }));
    return true;
  }
  return false;
}

let usedKeys = false; // Arrow keys change the menu at each press, so they must keep its focus.
menu.onpointerdown = () => {
  usedKeys = false;
};
menu.onkeydown = event => {
  usedKeys = true;
  if (event.key !== "Enter" || !session.label) return;
  event.preventDefault();
  focusAnswer();
};
menu.onchange = async () => {
  await start();
  if (!usedKeys && session.label) focusAnswer();
};
$("reply").addEventListener("keydown", event => {
  const by = { PageUp: -1, PageDown: 1 }[event.key];
  if (!by || openTab !== "check" || isComposing(event)) return;
  event.preventDefault();
  changeScope(by);
});
addPanel("check", { enter: start, step });
