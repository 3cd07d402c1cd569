import words from "./words.js";

const SURE = 0.9;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const $ = (id) => document.getElementById(id);
const inputs = [...$("details").querySelectorAll("[name]")];
const loaded = await (await fetch("template")).json();

let template = loaded.template;
let saved = JSON.stringify(template);
let japanese = navigator.language.startsWith("ja");
let pageIndex = 0;
let chosen = -1; // the index of the selected field
let label = null; // and of a choice, the selected option
let size = [1, 1];
let scan = null; // in Base64
let trial = null; // the last reading of it
const history = [];

const word = (key) => words[key][Number(japanese)];
const typeName = (type = "text") => (words[type] ? word(type === "name" ? "nameType" : type) : type);
const pages = () => template.pages ?? [template];
const fields = () => (pages()[pageIndex].fields ??= []);
const field = () => fields()[chosen];
const boxesOf = (each) => (each.options ? Object.entries(each.options) : [[null, (each.box ??= [0, 0, 40, 40])]]);
const box = () => field() && (field().options?.[label] ?? field().box);
const answerTo = (each) => (trial?.page === pageIndex ? trial.answers[each.name] : null);
const isDoubtful = (each) => answerTo(each)?.[1] < SURE;

function say(text, isError = false) {
  $("status").textContent = text;
  $("status").classList.toggle("error", isError);
}

function remember() {
  history.push(JSON.stringify(template));
  say(word("unsaved"));
}

function change(action) {
  remember();
  action();
  draw();
}

function select(index, option = null) {
  chosen = index;
  label = option ?? Object.keys(field()?.options ?? {})[0] ?? null;
  draw();
  $("fields").children[chosen]?.scrollIntoView({ block: "nearest" });
}

function unused(stem, taken) {
  let number = 1;
  while (taken.includes(`${stem}${number}`)) number++;
  return `${stem}${number}`;
}

function addField(place) {
  const names = pages().flatMap((page) => page.fields.map((each) => each.name));
  select(fields().push({ name: unused(word("field"), names), type: "text", box: place }) - 1);
}

// Drawing

function rectangle([x, y, width, height], classes, data) {
  const rect = document.createElementNS("http://www.w3.org/2000/svg", "rect");
  for (const [key, value] of Object.entries({ x, y, width, height })) rect.setAttribute(key, value);
  rect.classList.add(...Object.keys(classes).filter((name) => classes[name]));
  Object.assign(rect.dataset, data);
  return rect;
}

function drawBoxes() {
  const rects = fields().flatMap((each, index) =>
    boxesOf(each).map(([option, place]) => {
      const marks = ["checkbox", "choice"].includes(each.type);
      const classes = { marks, doubtful: isDoubtful(each), chosen: place === box() };
      return rectangle(place, classes, option === null ? { index } : { index, option });
    }),
  );
  rects.sort((a, b) => b.width.baseVal.value - a.width.baseVal.value); // small boxes stay on top
  if (box()) {
    const [x, y, width, height] = box();
    const side = (10 * size[0]) / $("sheet").getBoundingClientRect().width;
    rects.push(rectangle([x + width - side / 4, y + height - side / 4, side, side], { handle: true }, {}));
  }
  $("boxes").replaceChildren(...rects);
}

function listed(each, index) {
  const button = document.createElement("button");
  const [text, confidence, value] = answerTo(each) ?? [];
  const standard = value && value !== text ? ` = ${value}` : "";
  const detail = answerTo(each) ? `${text}${standard} (${Math.floor(100 * confidence)}%)` : typeName(each.type);
  for (const textContent of [each.name, detail]) {
    button.append(Object.assign(document.createElement("span"), { textContent }));
  }
  button.classList.toggle("doubtful", isDoubtful(each));
  button.ariaCurrent = index === chosen;
  button.onclick = () => {
    select(index);
    $("sheet").focus({ preventScroll: true });
    $("boxes").querySelector(".chosen").scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  const row = document.createElement("li");
  row.append(button);
  return row;
}

function applies(element, type = "text") {
  const wanted = element.closest("[data-for]")?.dataset.for ?? type;
  return wanted === type || (wanted === "written" && !["checkbox", "choice"].includes(type));
}

function draw() {
  drawBoxes();
  $("fields").replaceChildren(...fields().map(listed));
  $("details").disabled = !field();
  $("undo").disabled = !history.length;
  $("label").value = label ?? "";
  for (const input of inputs) {
    input.value = field()?.[input.name] ?? (input.name === "type" ? "text" : "");
    input.readOnly = Array.isArray(field()?.[input.name]); // a list within the template file
  }
  for (const element of $("details").querySelectorAll("[data-for]")) {
    element.hidden = !applies(element, field()?.type);
  }
}

function translate() {
  document.documentElement.lang = japanese ? "ja" : "en";
  for (const element of document.querySelectorAll("[data-word]")) element.textContent = word(element.dataset.word);
  $("sheet").ariaLabel = word("sheet");
  const types = loaded.types.map((type) => new Option(typeName(type), type));
  inputs.find((input) => input.name === "type").replaceChildren(...types);
  draw();
}

async function showPage(index) {
  const image = new Image();
  image.src = trial?.page === index ? trial.picture : loaded.blanks[index];
  await image.decode();
  size = [image.naturalWidth, image.naturalHeight];
  $("picture").setAttribute("href", image.src);
  $("sheet").setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  const kept = index === pageIndex ? chosen : -1;
  $("page").selectedIndex = pageIndex = index;
  select(kept);
}

// Moving and resizing

function shift(from, [dx, dy], resize) {
  const [x, y, width, height] = from;
  const within = (value, least, most) => Math.round(Math.max(least, Math.min(value, most)));
  const to = resize
    ? [x, y, within(width + dx, 4, size[0] - x), within(height + dy, 4, size[1] - y)]
    : [within(x + dx, 0, size[0] - width), within(y + dy, 0, size[1] - height), width, height];
  box().splice(0, 4, ...to);
  drawBoxes();
}

function pointOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("sheet").getScreenCTM().inverse());
  return [Math.round(x), Math.round(y)];
}

$("sheet").onpointerdown = (down) => {
  document.activeElement.blur(); // so that typed text goes to the field that was selected
  const { index, option } = down.target.dataset;
  const resize = down.target.classList.contains("handle");
  const drawing = !resize && index === undefined;
  if (!resize) select(Number(index ?? -1), option);
  const [start, from] = [pointOf(down), [...(box() ?? [])]];
  let moved = false;
  $("sheet").focus({ preventScroll: true });
  $("sheet").setPointerCapture(down.pointerId);
  $("sheet").onpointermove = (move) => {
    if (!moved && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 4) return;
    if (!moved) remember();
    if (!moved && drawing) addField([...start, 4, 4]);
    moved = true;
    const end = pointOf(move);
    const step = [end[0] - start[0], end[1] - start[1]];
    const corner = start.map((value, axis) => Math.max(0, Math.min(value, end[axis])));
    if (drawing) shift([...corner, 0, 0], step.map(Math.abs), true);
    else shift(from, step, resize);
  };
};
$("sheet").onlostpointercapture = () => {
  $("sheet").onpointermove = null;
  draw();
};

$("sheet").onkeydown = (event) => {
  if (!box() || !(event.key in ARROWS || event.key === "Delete")) return;
  event.preventDefault();
  if (event.key === "Delete") $("remove").click();
  else change(() => shift(box(), ARROWS[event.key], event.shiftKey));
};

// Editing

function setType(each, type) {
  const place = box();
  for (const input of inputs) if (!applies(input, type)) delete each[input.name];
  delete each.box;
  delete each.options;
  Object.assign(each, { type }, type === "choice" ? { options: { A1: place } } : { box: place });
  select(chosen);
}

for (const input of inputs) {
  input.onchange = () =>
    change(() => {
      if (input.name === "type") return setType(field(), input.value);
      if (input.name === "name") {
        for (const each of fields()) {
          for (const link of ["era", "address"]) if (each[link] === field().name) each[link] = input.value;
        }
      }
      if (input.value) field()[input.name] = input.type === "number" ? Number(input.value) : input.value;
      else delete field()[input.name];
    });
}

$("label").onchange = ({ target: { value } }) => {
  if (!value || Object.hasOwn(field().options, value)) return say(word("labelTaken"), true);
  change(() => {
    field().options = Object.fromEntries(boxesOf(field()).map(([key, place]) => [key === label ? value : key, place]));
    label = value;
  });
};

$("option").onclick = () =>
  change(() => {
    const place = box();
    label = unused("A", Object.keys(field().options));
    field().options[label] = [...place];
    shift(place, [1.3 * place[2], 0], false);
  });

$("remove").onclick = () =>
  change(() => {
    if (boxesOf(field()).length > 1) delete field().options[label];
    else fields().splice(chosen, 1);
    select(Math.min(chosen, fields().length - 1));
  });

for (const [id, step] of [["earlier", -1], ["later", 1]]) {
  $(id).onclick = () => {
    if (!fields()[chosen + step]) return;
    change(() => fields().splice(chosen + step, 0, ...fields().splice(chosen, 1)));
    select(chosen + step);
  };
}

$("add").onclick = () => change(() => addField([0.4, 0.02, 0.2, 0.03].map((share, i) => Math.round(share * size[i % 2]))));
$("undo").onclick = () => {
  template = JSON.parse(history.pop());
  select(chosen);
  say(word(JSON.stringify(template) === saved ? "saved" : "unsaved"));
};

// Talking to the server

async function send(method, address, body) {
  try {
    const response = await fetch(address, { method, body });
    const result = await response.json();
    if (!response.ok) throw new Error(result.error);
    return result;
  } catch (error) {
    say(word("failed") + error.message, true);
    return null;
  }
}

$("save").onclick = async () => {
  const text = JSON.stringify(template);
  if (!(await send("PUT", "template", text))) return;
  saved = text;
  say(word("saved"));
};

$("again").onclick = async () => {
  say(word("reading"));
  trial = await send("POST", "trial", JSON.stringify({ template, scan }));
  await showPage(trial?.page ?? pageIndex);
  if (trial) say(word("read"));
};

$("pick").onclick = () => $("scan").click();
$("scan").onchange = () => {
  const reader = new FileReader();
  reader.onload = () => {
    scan = reader.result.split(",")[1] ?? "";
    $("scan").value = "";
    $("again").hidden = false;
    $("again").click();
  };
  reader.readAsDataURL($("scan").files[0]);
};

$("page").onchange = () => showPage($("page").selectedIndex);
$("zoom").oninput = () => {
  $("sheet").style.width = `${$("zoom").value}%`;
  drawBoxes();
};
$("language").onclick = () => {
  japanese = !japanese;
  translate();
};
onkeydown = (event) => {
  const id = (event.ctrlKey || event.metaKey) && { s: "save", z: "undo" }[event.key];
  if (!id || (id === "undo" && event.target.matches("input"))) return;
  event.preventDefault();
  if (event.target.matches("input")) event.target.blur();
  $(id).click();
};
onbeforeunload = (event) => {
  if (JSON.stringify(template) !== saved) event.preventDefault();
};

document.title = $("file").textContent = loaded.name;
$("page").append(...pages().map((_, index) => new Option(index + 1)));
$("paging").hidden = pages().length < 2;
await showPage(0);
translate();
