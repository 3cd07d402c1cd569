// The control that holds the user's answer: a text box, or check boxes for a mark on a form.

import { $, element } from "dom";
import { isMark } from "items";
import { say } from "language";

const input = $("answer");
const boxes = () => [...$("options").querySelectorAll("input")];
let kind;

function optionsOf(item) {
  if (item.kind === "checkbox") return [{ value: "true", caption: say("ticked"), key: "Space" }];
  return item.options.map((value, i) => ({
    value,
    caption: value,
    key: i < 9 ? String(i + 1) : "",
  }));
}

export function setAnswer(item, text) {
  ({ kind } = item);
  input.hidden = isMark(item);
  input.value = text;
  $("options").replaceChildren(
    ...(isMark(item) ? optionsOf(item) : []).map(({ value, caption, key }) =>
      element(
        "label",
        {},
        element("input", { type: "checkbox", value, checked: text.split(",").includes(value) }),
        caption,
        key && element("kbd", {}, key),
      ),
    ),
  );
}

export function getAnswer() {
  if (!input.hidden) return input.value;
  const marked = boxes()
    .filter(box => box.checked)
    .map(box => box.value);
  return kind === "checkbox" ? String(marked.length > 0) : marked.join(",");
}

export function focusAnswer() {
  (input.hidden ? boxes()[0] : input)?.focus();
  if (!input.hidden) input.select();
}

$("options").onkeydown = event => {
  const all = boxes();
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) all[all.indexOf(event.target) + step]?.focus();
  else if (/^[1-9]$/.test(event.key) && !event.ctrlKey && !event.metaKey) {
    all[event.key - 1]?.click();
  }
};
