// The store that talks to `kerasocr review`. app.js describes its interface.

import { Problem, about, saveFile } from "dom";
import { say } from "language";

const otherTabs = new BroadcastChannel(`kerasocr ${about.key}`);

async function request(path, parameters = {}, options = {}) {
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value !== undefined),
  );
  let response;
  try {
    response = await fetch(`/api/${path}?${query}`, {
      headers: { "X-Collection": about.key },
      ...options,
    });
  } catch {
    throw new Problem(say("noServer"));
  }
  if (response.status === 409) {
    throw Object.assign(new Problem(say("conflict")), { isConflict: true });
  }
  if (!response.ok) throw new Problem(await response.text());
  return response;
}

const get = async (path, parameters) => (await request(path, parameters)).json();
const post = async (path, body) =>
  (await request(path, {}, { method: "POST", body: JSON.stringify(body) })).json();

async function change(path, body) {
  const result = await post(path, body);
  otherTabs.postMessage("changed");
  return result;
}

export default {
  summary: () => get("summary"),
  listPages: (name, offset, limit) => get("pages", { name, offset, limit }),
  page: id => get(`pages/${id}`),
  read: (id, polygon) => post(`pages/${id}/read`, { polygon }),
  edit: async (id, edit) => (await change(`pages/${id}/edits`, edit)).items,
  lastEdit: id => get(`pages/${id}/last-edit`),
  undo: editId => change(`edits/${encodeURIComponent(editId)}/undo`),
  redo: editId => change(`edits/${encodeURIComponent(editId)}/redo`),
  doubtful: (scope, limit) => get("doubtful", { ...scope, limit }),
  search: (q, limit) => get("search", { q, limit }),
  onChangeElsewhere: listener => otherTabs.addEventListener("message", listener),

  async tile(id, level, column, row) {
    const response = await request(`pages/${id}/tiles/${level}/${column}/${row}`);
    return response.status === 202 ? undefined : response.blob();
  },

  async download(path, parameters) {
    const response = await request(path, parameters);
    const [, name] = response.headers.get("Content-Disposition").split("''");
    saveFile(await response.blob(), decodeURIComponent(name));
  },
};
