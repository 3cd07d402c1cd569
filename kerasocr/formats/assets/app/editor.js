// The editor, which shows the selected label's picture and takes the user's answer.

import { focusAnswer, getAnswer, setAnswer } from "answer";
import { isColumn, showCrop } from "crops";
import { $, element, isComposing, isShortcut, markCurrent, sleep } from "dom";
import { dropDrafts, keepDrafts, typedText } from "drafts";
import * as edits from "edits";
import { confidenceOf, isChecked, isField, isMark, textOf } from "items";
import { percent, say } from "language";
import { step } from "sidebar";
import { commit, itemById, select, session } from "session";
import { share } from "wording";

// An answer counts only if the picture had been on the screen for this many milliseconds. No one
// reads faster, so an earlier key press or tap was meant for the label before.
const GLANCE = 200;

let shown; // what the editor holds, as { key, readyAt }

const keyOf = ({ page, label }) =>
  label && JSON.stringify([page.key, label.map(i => [i.id, i.text, i.polygon])]);

// A check box that could not be seen has no text, and is offered as not ticked.
const readingOf = label => textOf(label) || (label[0].kind === "checkbox" ? "false" : "");
const hasDraft = () => getAnswer() !== readingOf(session.label);

function setReady(readyAt) {
  shown.readyAt = readyAt;
  $("confirm").ariaDisabled = $("not-text").ariaDisabled = readyAt === Infinity;
}

function describe() {
  const { label, word } = session;
  const [first] = label;
  let state = say("stateUnchecked", { confidence: percent(confidenceOf(label)) });
  if (isChecked(label)) {
    state = say(textOf(label) || isField(first) ? "stateChecked" : "stateNotText");
  }
  if (hasDraft()) state = say("stateDraft");
  $("state").replaceChildren(
    isField(first) ? element("b", {}, `${first.field}: `) : "",
    [
      state,
      !hasDraft() && !isMark(first) && first.value !== first.text && first.value,
      first.place?.name,
    ]
      .filter(Boolean)
      .join(" · "),
  );
  $("not-text").textContent = say(isField(first) ? "blank" : "notText");
  $("not-text").hidden = isMark(first);

  const captions = share(label, getAnswer()).flatMap(({ items, text }) =>
    items.map((_, i) => (i ? say("joinedCaption") : text || `(${say("notText")})`)),
  );
  captions.forEach((caption, i) => {
    $("crops").children[i].lastChild.textContent = caption;
  });
  markCurrent($("crops"), $("crops").children[label.indexOf(word)]);
}

async function showPictures() {
  const { page, label } = session;
  const mine = shown;
  const canvases = label.map(() => element("canvas", { width: 1, height: 1 }));
  $("crops").className = label.every(isColumn) ? "column" : "";
  $("crops").replaceChildren(
    ...label.map((item, i) =>
      element(
        "button",
        { tabIndex: -1, onclick: () => select(itemById(item.id)) },
        canvases[i],
        element("span"),
      ),
    ),
  );
  setReady(Infinity);
  try {
    await Promise.all(
      label.map((item, i) =>
        showCrop(canvases[i], page, [item], { size: 96, upright: true, urgent: true }),
      ),
    );
  } catch (error) {
    mine.key = undefined; // Selecting the label again tries again.
    throw error;
  }
  await new Promise(requestAnimationFrame);
  await sleep(GLANCE);
  if (mine === shown) setReady(performance.now());
}

function update() {
  const { label } = session;
  const key = keyOf(session);
  $("editor").hidden = !label;
  $("welcome").hidden = Boolean(label);
  if (!label) {
    shown = undefined;
    return;
  }
  if (key !== shown?.key) {
    shown = { key };
    $("editor").className = isField(label[0]) ? "field" : "";
    const hadFocus = $("reply").contains(document.activeElement);
    const texts = label.map(item => typedText(session.page, item));
    setAnswer(label[0], texts.filter(Boolean).join(" "));
    if (hadFocus) focusAnswer();
    showPictures();
  }
  describe();
}

let isStoring = false;

/** Store the user's verdict on the selected label, and go to the next one. */
async function settle(event, edit) {
  if (isStoring || event.repeat || event.detail > 1 || !(event.timeStamp >= shown?.readyAt)) return;
  const { page, label, word } = session;
  const before = shown;
  isStoring = $("answer").readOnly = true;
  setReady(Infinity);
  try {
    await commit(edit);
    dropDrafts(page, label);
    // The user may have selected something else while the edit was on its way.
    if (!session.word) select(itemById(edit.after[0].id));
    if (session.label?.some(item => item.id === word.id || item.id === edit.after[0].id)) {
      await step(1, true);
    }
  } finally {
    isStoring = $("answer").readOnly = false;
    if (shown === before) shown = undefined;
    update();
    if (!document.activeElement.matches("[type=search]")) focusAnswer();
  }
}

const confirm = (event, text) => settle(event, edits.confirm(share(session.label, text)));
const leaveOut = event =>
  isChecked(session.label) ? settle(event, edits.uncheck(session.label)) : step(1);

$("reply").oninput = () => {
  keepDrafts(session.page, share(session.label, getAnswer()));
  describe();
};

$("reply").onkeydown = event => {
  if (isComposing(event)) return;
  if (isShortcut(event, "z") && hasDraft()) return event.stopPropagation(); // It undoes the typing.
  const action = {
    Enter: () => (event.shiftKey ? leaveOut(event) : confirm(event, getAnswer())),
    ArrowUp: () => step(-1),
    ArrowDown: () => step(1),
    Escape: () => (hasDraft() ? discardDraft() : select(undefined)),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
};

function discardDraft() {
  dropDrafts(session.page, session.label);
  shown = undefined;
  update();
}

$("confirm").onclick = event => confirm(event, getAnswer());
$("not-text").onclick = event => confirm(event, "");
$("back").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("close").onclick = () => select(undefined);
addEventListener("items", () => {
  if (!isStoring) update();
});
addEventListener("translated", () => {
  shown = undefined;
  update();
});
addEventListener("selection", () => {
  update();
  // Enter in the search box steps through the hits, so it must never move on to confirming them.
  if (session.label && !document.activeElement.matches("#search, #scope")) focusAnswer();
});
