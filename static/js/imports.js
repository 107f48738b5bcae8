// The Import screen. A chosen or dropped file is sent as a request's body.
import { on } from "./events.js";

function send(form, file) {
  const [progress, error] = [form.querySelector("progress"), form.querySelector(".error")];
  if (!file || !progress.hidden) return;
  const fail = (text) => {
    [progress.hidden, error.hidden, error.textContent] = [true, false, text];
    form.reset(); // Or choosing the same file again would do nothing.
  };
  if (file.size > Number(form.dataset.most)) return fail(form.dataset.tooLarge);
  [progress.hidden, progress.value, error.hidden] = [false, 0, true];

  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress.
  request.open("POST", `${form.action}?${new URLSearchParams({ name: file.name })}`);
  request.responseType = "json";
  request.setRequestHeader("Content-Type", "application/octet-stream");
  request.setRequestHeader("X-CSRFToken", form.elements.csrfmiddlewaretoken.value);
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / (total || 1));
  request.onloadend = () => {
    if (request.status === 201) location.assign(request.response.url);
    else fail(request.response?.detail ?? form.dataset.failed);
  };
  request.send(file);
}

on("change", "[data-upload]", (form, { target }) => send(form, target.files[0]));

// The whole page takes a drop, since one that missed would make the browser open the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const form = document.querySelector("[data-upload]");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("over", type === "dragover");
    if (type === "drop") send(form, event.dataTransfer.files[0]);
  });
}

on("input", "[data-options]", (options) => options.toggleAttribute("data-changed", true));

// An option that was typed counts, whichever of the two Import buttons is pressed.
on("click", "[action$='/start/'] button", (_button, event) => {
  const withOptions = document.querySelector("[data-options][data-changed] [name=start]");
  if (!withOptions) return;
  event.preventDefault();
  withOptions.click();
});
