// Starting the front end, and the parts of the header that both stores share.
//
// The module "store" is offline/store.js or server/store.js. Both offer:
//   summary()                        { pages, items, checked, fields }
//   listPages(name, offset, limit)   pages whose file name holds `name`
//   page(id)                         { page, items }
//   tile(id, level, column, row)     a JPEG, or nothing if it is not ready yet
//   read(id, polygon)                the { text, confidence } of a drawn outline, if it can read
//   edit(id, edit)                   the page's items afterwards
//   lastEdit(id), undo(editId), redo(editId)
//   doubtful({ page, field }, limit) and search(query, limit), as lists of { page, items }
//   onChangeElsewhere(listener)      for edits that another tab makes

import { showScopes } from "check-panel";
import { $, about, element, isShortcut } from "dom";
import "editor";
import "gestures";
import { pageName } from "items";
import { percent, say, translate } from "language";
import "pages-panel";
import "search-panel";
import { canRedo, open, redo, session, undo } from "session";
import { showTab, step } from "sidebar";
import store from "store";

const { title, introduction, sure } = about;
let summary;

function showHeadings() {
  $("page-name").textContent = $("page-name").title = session.page ? pageName(session.page) : "";
  document.title = [$("page-name").textContent, title, "kerasocr"].filter(Boolean).join(" – ");
  $("sure-key").textContent = say("sure", { confidence: percent(sure) });
  if (!summary) return;
  $("progress").textContent = say("totalProgress", summary);
  $("turn").hidden = summary.pages < 2;
  showScopes(summary.fields);
}

async function updateSummary() {
  $("redo").disabled = !canRedo();
  summary = await store.summary();
  showHeadings();
}

export async function start() {
  $("name").textContent = title;
  $("introduction").append(
    ...(introduction?.split("\n\n") ?? []).map(text => element("p", {}, text)),
  );
  translate();
  const [[first]] = await Promise.all([store.listPages("", 0, 1), updateSummary()]);
  await showTab(summary.pages > 1 && !introduction ? "pages" : "text");
  if (!first) return;
  const remembered = Number(new URLSearchParams(location.hash.slice(1)).get("page"));
  await open(remembered || first.id).catch(() => open(first.id));
}

addEventListener("page", () => {
  history.replaceState(null, "", `#page=${session.page.id}`);
  showHeadings();
});
addEventListener("translated", showHeadings);
addEventListener("stored", updateSummary);
addEventListener("keydown", event => {
  if (event.target.matches("[type=search], dialog *") || !isShortcut(event, "z")) return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
});
$("undo").onclick = undo;
$("redo").onclick = redo;
$("help").onclick = () => $("help-dialog").showModal();
$("start-check").onclick = () => showTab("check");
$("start-proofreading").onclick = async () => {
  await showTab("text");
  await step(1);
};
