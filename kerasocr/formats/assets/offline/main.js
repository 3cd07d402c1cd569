// The offline file: the shared front end, and saving and loading corrections.

import { start } from "app";
import { correctionsText, loadCorrections } from "corrections";
import { $, isShortcut, memory, notify, saveFile } from "dom";
import { allEntries, entryOf, unsaved, write } from "journal";
import { say } from "language";
import { refresh } from "session";

function showState() {
  const count = unsaved().length;
  const state = count ? say("unsaved", { count }) : allEntries().length && say("allSaved");
  $("saved").textContent = [state, !memory.works && say("noMemory")].filter(Boolean).join(" · ");
  $("saved").className = count ? "warning" : "";
}

async function save() {
  if (!allEntries().length) return notify(say("nothingToSave"));
  const saving = unsaved();
  const text = await correctionsText();
  const stem = decodeURIComponent(location.pathname.split("/").at(-1)).replace(/\.html?$/i, "");
  const name = `${stem || "kerasocr"}.corrections.json`;
  saveFile(new Blob([text], { type: "application/json" }), name);
  for (const { edit, undone } of saving) write({ ...entryOf(edit.id), inFile: !undone });
  showState();
  notify(say("savedAs", { name }));
}

async function load(files) {
  for (const file of files) {
    const result = await loadCorrections(file);
    await refresh();
    dispatchEvent(new Event("stored"));
    notify(say(result.others ? "loadedSome" : "loaded", result), result.others > 0);
  }
}

$("save").onclick = save;
$("load").onclick = () => $("file").click();
$("file").onchange = () =>
  load([...$("file").files]).finally(() => {
    $("file").value = "";
  });
addEventListener("dragover", event => event.preventDefault());
addEventListener("drop", event => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  load([...event.dataTransfer.files]);
});
addEventListener("keydown", event => {
  if (!isShortcut(event, "s")) return;
  event.preventDefault();
  save();
});
addEventListener("beforeunload", event => {
  if (unsaved().length) event.preventDefault();
});
for (const type of ["stored", "translated"]) addEventListener(type, showState);
await start();
