// The corrections file. `edits` is what `kerasocr convert` applies. `corrections` has a picture
// and a text for each checked item, which `kerasocr train` and `kerasocr eval` read. Files of
// version 1 have only the latter.

import { trainingCrop } from "crops";
import { Problem } from "dom";
import { isMark } from "items";
import { editsOf, entryOf, nextTime, write } from "journal";
import { say } from "language";
import { contents, rebuild } from "store";

const VERSION = 2;

/** Return the file's text. It is ASCII, so it reads alike whatever --encoding other labels need. */
export async function correctionsText() {
  const corrections = [];
  const edits = [];
  for (const { page, items, byOutline, crops } of contents.map(content => ({ ...content }))) {
    const where = { image: page.name, page: page.number };
    edits.push(...editsOf(page).map(edit => ({ ...edit, ...where, time: entryOf(edit.id).time })));
    for (const item of items.filter(item => item.isEdited && item.checked && !isMark(item))) {
      const { polygon, text } = item;
      const read = byOutline.get(String(polygon));
      const png = crops[read?.id] ?? (await trainingCrop(page, item));
      corrections.push({ ...where, polygon, reading: read?.text ?? "", text, png });
    }
  }
  return JSON.stringify({ version: VERSION, corrections, edits }).replace(
    /[^ -~]/g,
    character => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The page that a record is about. If the scan has been moved, its file name must be unique. */
function contentFor({ image, page: number, width, height }) {
  const fileName = path => path.split(/[\\/]/).at(-1);
  const named = contents.filter(
    ({ page }) =>
      page.number === number &&
      fileName(page.name) === fileName(image) &&
      page.width === (width ?? page.width) &&
      page.height === (height ?? page.height),
  );
  return (
    named.find(({ page }) => page.name === image) ?? (named.length === 1 ? named[0] : undefined)
  );
}

function editOfVersion1({ image, page, polygon, reading, text }) {
  const same = contentFor({ image, page })?.byOutline.get(String(polygon));
  const word = { id: same?.id ?? `at ${polygon}`, polygon };
  const id = JSON.stringify([image, page, polygon, text]);
  return {
    image,
    page,
    id,
    action: "confirm",
    before: [{ ...word, text: reading }],
    after: [{ ...word, text, checked: true }],
  };
}

const isPoint = point => point.length === 2 && point.every(Number.isFinite);
const isWord = ({ id, text, polygon }) =>
  typeof id === "string" &&
  typeof text === "string" &&
  polygon.length >= 4 &&
  polygon.length % 2 === 0 &&
  polygon.every(isPoint);
const isEdit = ({ id, image, before, after, labels }) =>
  typeof id === "string" &&
  typeof image === "string" &&
  [...before, ...after].every(isWord) &&
  (labels ?? []).every(Array.isArray);

async function recordsOf(file) {
  try {
    const { version = 1, corrections, edits } = JSON.parse(await file.text());
    const records = edits ?? corrections.map(editOfVersion1);
    if (version <= VERSION && records.every(isEdit)) return records;
  } catch {
    /* It is reported below. */
  }
  throw new Problem(say("notCorrections", { name: file.name }));
}

/** Add the edits of a file. Return how many were for these scans, and how many for others. */
export async function loadCorrections(file) {
  const records = await recordsOf(file);
  const changed = new Set();
  let count = 0;
  records.forEach((record, i) => {
    const { time, ...edit } = record;
    const key = contentFor(record)?.page.key;
    if (!key) return;
    // An edit takes its place by the time when it was made, so an old file never hides newer work.
    const madeAt = time ?? Math.min(file.lastModified, nextTime()) + i / records.length;
    write({ time: madeAt, ...entryOf(edit.id), page: key, edit, undone: false, inFile: true });
    changed.add(key);
    count++;
  });
  changed.forEach(rebuild);
  return { count, others: records.length - count };
}
