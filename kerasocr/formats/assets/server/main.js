// The review app: the shared front end, and downloads.

import { start } from "app";
import { $, about, notify } from "dom";
import { say } from "language";
import { session } from "session";
import store from "store";

const form = $("download-form");
const { formats, baseUrl } = about;

function showOptions() {
  for (const label of form.querySelectorAll("[data-option]")) {
    label.hidden = label.querySelector("input").disabled = !formats[$("format").value].includes(
      label.dataset.option,
    );
  }
  note("");
}

function note(textContent, className = "") {
  Object.assign($("download-note"), { textContent, className });
}

async function download(path, parameters) {
  notify(say("downloading"));
  await store.download(path, parameters);
  notify("");
}

form.onsubmit = async event => {
  event.preventDefault();
  const page = $("extent").value === "page" ? session.page?.id : undefined;
  $("download-start").disabled = true;
  note(say("downloading"));
  try {
    await store.download("download", { ...Object.fromEntries(new FormData(form)), page });
    $("download-dialog").close();
  } catch (error) {
    note(error.message, "error");
  }
  $("download-start").disabled = false;
};

addEventListener("translated", () => {
  const chosen = $("format").value || "text";
  $("format").replaceChildren(
    ...Object.keys(formats).map(name => new Option(say(`format-${name}`) ?? name, name)),
  );
  $("format").value = chosen;
  $("saved").textContent = say("stored");
});
form.elements.base_url.value = baseUrl ?? "";
$("format").onchange = showOptions;
$("download").onclick = () => {
  showOptions();
  $("download-dialog").showModal();
};
$("download-close").onclick = () => $("download-dialog").close();
for (const format of ["xlsx", "csv"]) {
  $(`table-${format}`).onclick = () => download("download", { format });
}
for (const format of ["csv", "geojson"]) {
  $(`hits-${format}`).onclick = () => download("download-hits", { format, q: $("search").value });
}
await start();
