// A list of pictures beside their texts, from any pages. An entry is { page, items }.

import { showCrop } from "crops";
import { element } from "dom";
import { length, thickness } from "geometry";
import { badgeOf, isChecked, looksAlike, pageName, wordingOf } from "items";
import { List } from "list";
import { open, session } from "session";

const LONG = 7; // A picture this many times as long as it is high gets a line of its own.

export const entryKey = ({ page, items }) => `${page.id} ${items[0].id}`;

export class CropList extends List {
  #current; // the entry that the user last reached
  #unseen = new WeakMap();
  #observer = new IntersectionObserver(changes => {
    for (const { target: canvas } of changes.filter(change => change.isIntersecting)) {
      const { page, items } = this.#unseen.get(canvas);
      this.#observer.unobserve(canvas);
      showCrop(canvas, page, items, { size: 48 }).catch(error => {
        canvas.title = error.message;
      });
    }
  });

  constructor(node, options) {
    super(node, { ...options, row: entry => this.#row(entry) });
    addEventListener("items", () => this.#follow());
    addEventListener("selection", () => this.#markSelection());
    addEventListener("translated", () => this.entries.forEach((_, i) => this.redraw(i)));
  }

  reset() {
    this.#observer.disconnect();
    return super.reset();
  }

  #row(entry) {
    const { page, items } = entry;
    const canvas = element("canvas", { width: 1, height: 1 });
    this.#unseen.set(canvas, entry);
    this.#observer.observe(canvas);
    const isLong =
      items.reduce((sum, { polygon }) => sum + length(polygon) / thickness(polygon), 0) > LONG;
    const where = [items[0].field, pageName(page)].filter(Boolean).join(" · ");
    return element(
      "button",
      {
        className: isLong ? "long" : "",
        tabIndex: -1,
        disabled: entry.isGone,
        onclick: () => this.#open(entry),
      },
      canvas,
      element("span", {}, wordingOf(items), element("small", {}, where)),
      badgeOf(items),
    );
  }

  #open(entry) {
    this.#current = entry;
    return open(entry.page.id, entry.items[0].id);
  }

  /** Bring the entries of the open page up to date with its edits. */
  #follow() {
    const byId = new Map(session.labels.flat().map(item => [item.id, item]));
    this.entries.forEach((entry, index) => {
      if (entry.page.id !== session.page.id) return;
      const items = entry.items.flatMap(item => byId.get(item.id) ?? []);
      const isGone = !items.length;
      if (isGone ? entry.isGone : !entry.isGone && looksAlike(items, entry.items)) {
        return;
      }
      Object.assign(entry, { isGone, items: isGone ? entry.items : items });
      this.redraw(index);
    });
  }

  #markSelection() {
    const { page, word } = session;
    const holds = entry =>
      entry?.page.id === page.id && entry.items.some(item => item.id === word?.id);
    if (!holds(this.#current)) this.#current = this.entries.find(holds) ?? this.#current;
    this.mark(holds(this.#current) ? this.entries.indexOf(this.#current) : -1);
  }

  /** Open the next or the previous entry, and return whether there is one. */
  async step(by, skipChecked) {
    for (let i = this.entries.indexOf(this.#current) + by; i >= 0; i += by) {
      if (i >= this.entries.length && !(await this.extend())) break;
      const entry = this.entries[i];
      if (entry.isGone || (skipChecked && isChecked(entry.items))) continue;
      await this.#open(entry);
      return true;
    }
    return false;
  }
}
