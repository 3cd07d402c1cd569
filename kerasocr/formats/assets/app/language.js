// The language of the interface.

import { $, memory } from "dom";
import english from "english";
import japanese from "japanese";

let language = memory.get("language") ?? (navigator.language.startsWith("ja") ? "ja" : "en");

/** Return a message, with each {name} replaced by its value. */
export function say(key, values) {
  const message = (language === "ja" ? japanese : english)[key];
  return message?.replace(/{(\w+)}/g, (_, name) => values[name].toLocaleString(language));
}

// Rounding down keeps a doubtful reading from showing the same figure as a sure one.
export const percent = confidence => `${Math.floor(100 * confidence + 1e-9)}%`;

export function translate() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-text], [data-title], [data-label]")) {
    const { text, title, label } = node.dataset;
    if (text) node.textContent = say(text);
    if (title) node.title = say(title);
    if (label) node.ariaLabel = node.placeholder = say(label);
  }
  dispatchEvent(new Event("translated"));
}

$("language").onclick = () => {
  language = language === "ja" ? "en" : "ja";
  memory.set("language", language);
  translate();
};
