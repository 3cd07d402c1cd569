// The mouse, fingers and keys on the scan. They move the view, unless a tool takes them.

import { $ } from "dom";
import { distance, minus } from "geometry";
import { badgeOf, wordingOf } from "items";
import { itemAt, labelOf, select, session } from "session";
import { activeTool } from "tools";
import { fit, pan, toPage, zoom } from "viewer";

const CLICK_TRAVEL = 5; // screen pixels, beyond which a press is a drag

const canvas = $("canvas");
const pointers = new Map(); // where each finger or button that is down was last seen
let travel = 0;
let toolDrag;

const position = event => [event.offsetX, event.offsetY];

function showTip(at) {
  const label = activeTool() ? undefined : labelOf(itemAt(toPage(at)));
  $("tip").hidden = !label;
  if (!label) return;
  $("tip").textContent = `${wordingOf(label)} (${badgeOf(label).textContent})`;
  const left = Math.min(at[0] + 14, canvas.clientWidth - $("tip").offsetWidth);
  $("tip").style.translate =
    `${left}px ${Math.min(at[1] + 14, canvas.clientHeight - $("tip").offsetHeight)}px`;
}

canvas.onpointerdown = event => {
  if (!session.page || event.button === 2) return;
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, position(event));
  $("tip").hidden = true;
  const alone = pointers.size === 1;
  travel = alone ? 0 : Infinity;
  toolDrag =
    alone && event.button === 0 ? activeTool()?.press?.(toPage(position(event))) : undefined;
};

canvas.onpointermove = event => {
  const at = position(event);
  const from = pointers.get(event.pointerId);
  if (!from) {
    if (session.page) showTip(at);
    return activeTool()?.hover?.(toPage(at));
  }
  const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
  pointers.set(event.pointerId, at);
  travel += distance(at, from);
  if (other) zoom((distance(at, other) || 1) / (distance(from, other) || 1), other);
  else if (toolDrag) toolDrag.move(toPage(at));
  else pan(...minus(at, from));
};

canvas.onpointerup = event => {
  if (pointers.delete(event.pointerId) && travel >= CLICK_TRAVEL) return toolDrag?.release();
};

canvas.onclick = event => {
  if (!session.page || travel >= CLICK_TRAVEL) return;
  const point = toPage(position(event));
  if (activeTool()) return activeTool().click?.(point);
  if (event.detail < 2) select(itemAt(point));
};

canvas.onpointercancel = event => pointers.delete(event.pointerId);
canvas.onpointerleave = () => {
  $("tip").hidden = true;
};
canvas.ondblclick = event => {
  if (session.page && !session.word && !activeTool()) zoom(2, position(event));
};
canvas.onwheel = event => {
  event.preventDefault();
  // A pinch on a touchpad comes as small steps with Ctrl.
  if (session.page) zoom(2 ** (-event.deltaY / (event.ctrlKey ? 80 : 300)), position(event));
};

const KEYS = {
  "+": () => zoom(1.5),
  "=": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  0: fit,
  ArrowLeft: () => pan(80, 0),
  ArrowRight: () => pan(-80, 0),
  ArrowUp: () => pan(0, 80),
  ArrowDown: () => pan(0, -80),
};
const act = key => {
  if (session.page) KEYS[key]?.();
};
canvas.onkeydown = event => act(event.key);
$("in").onclick = () => act("+");
$("out").onclick = () => act("-");
$("fit").onclick = () => act("0");
