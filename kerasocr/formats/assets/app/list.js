// A list in the sidebar that adds rows as it is scrolled, so that its length does not matter.

import { element, markCurrent } from "dom";
import { say } from "language";

const BATCH = 60; // rows

export class List {
  entries = [];
  #isComplete = true;
  #loading;

  /**
   * `row(entry)` makes an entry's button. `more(entries, count)` returns up to `count` entries
   * that follow those in the list. `empty()` names the message for a list without entries.
   */
  constructor(node, { row, more, empty }) {
    Object.assign(this, { node, row, more, empty });
    node.onscroll = () => {
      if (node.scrollTop + 2 * node.clientHeight > node.scrollHeight) this.extend();
    };
  }

  /** Start again from the first entry. */
  reset() {
    this.entries = [];
    this.#isComplete = false;
    this.#loading = undefined;
    return this.extend();
  }

  /** Add entries at the end, and return whether there were any. */
  extend(count = BATCH) {
    if (this.#isComplete) return Promise.resolve(false);
    return (this.#loading ??= this.#load(count));
  }

  async #load(count) {
    const { entries } = this;
    let added;
    try {
      added = await Promise.resolve().then(() => this.more(entries, count));
    } finally {
      if (entries === this.entries) this.#loading = undefined;
    }
    if (entries !== this.entries) return false; // It was reset meanwhile.
    if (!entries.length) {
      this.node.replaceChildren(added.length ? "" : element("p", {}, say(this.empty())));
      this.node.scrollTop = 0;
    }
    this.#isComplete = added.length < count;
    entries.push(...added);
    this.node.append(...added.map(this.row));
    return added.length > 0;
  }

  redraw(index) {
    const row = this.row(this.entries[index]);
    const old = this.node.children[index];
    if (old.hasAttribute("aria-current")) row.setAttribute("aria-current", "true");
    old.replaceWith(row);
  }

  /** Highlight a row, or none if the index is -1. */
  mark(index) {
    const row = this.entries[index] && this.node.children[index];
    markCurrent(this.node, row);
    row?.scrollIntoView({ block: "nearest" });
  }
}
