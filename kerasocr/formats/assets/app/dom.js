// Small helpers for the document and the browser.

export const $ = id => document.getElementById(id);

/** What the writer of this page says about it: { title, introduction, sure, tile } and more. */
export const about = JSON.parse(document.querySelector("script.about").textContent);

/** Make an element. Strings among the children stay text, and are never parsed as HTML. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function markCurrent(parent, child) {
  parent.querySelector("[aria-current]")?.removeAttribute("aria-current");
  child?.setAttribute("aria-current", "true");
}

/** Whether a key belongs to the input method. Safari ends a composition before its Enter. */
export const isComposing = event => event.isComposing || event.keyCode === 229;

export const isShortcut = (event, key) =>
  (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === key;

export const sleep = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(3)), part => part.toString(36)).join("");

/** Call `action` once the user pauses in typing. */
export function onPause(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  });
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The browser's local storage, which may be forbidden or full. */
export const memory = {
  works: true,
  use(action) {
    try {
      return action(localStorage);
    } catch {
      memory.works = false;
    }
  },
  get: key => memory.use(storage => JSON.parse(storage.getItem(`kerasocr ${key}`))),
  set: (key, value) =>
    memory.use(storage => storage.setItem(`kerasocr ${key}`, JSON.stringify(value))),
  delete: key => memory.use(storage => storage.removeItem(`kerasocr ${key}`)),
  keys: () => memory.use(Object.keys)?.flatMap(key => key.match(/^kerasocr (.*)/)?.[1] ?? []) ?? [],
};

let noticeTimer;

/** Show a message over the scan. An error stays until the next message, which may be empty. */
export function notify(message, isError = false) {
  Object.assign($("notice"), {
    textContent: message,
    hidden: !message,
    className: isError ? "error" : "",
  });
  clearTimeout(noticeTimer);
  if (!isError) {
    noticeTimer = setTimeout(() => {
      $("notice").hidden = true;
    }, 6000);
  }
}

/** A failure whose message is written for the user. If no one catches it, it is shown. */
export class Problem extends Error {}

addEventListener("unhandledrejection", event => {
  notify(event.reason.message, true);
  if (event.reason instanceof Problem) event.preventDefault();
});
