// The sidebar's tabs. The open one decides which label the editor goes to next.

import { $, notify } from "dom";
import { say } from "language";

const panels = {};
export let openTab;

/** A panel has `step(by, afterAnswer)`, which returns whether it moved, and may have `enter()`. */
export function addPanel(name, panel) {
  panels[name] = panel;
  $(`${name}-tab`).onclick = () => showTab(name);
}

export async function showTab(name) {
  openTab = name;
  for (const other in panels) {
    $(`${other}-tab`).ariaSelected = other === name;
    $(`${other}-panel`).hidden = other !== name;
  }
  await panels[name].enter?.();
}

export async function step(by, afterAnswer = false) {
  if (!(await panels[openTab].step(by, afterAnswer))) notify(say(by > 0 ? "atEnd" : "atStart"));
}
