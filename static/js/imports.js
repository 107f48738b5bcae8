// The Import screen. A file is sent as soon as it is chosen or dropped.
import { on } from "./events.js";
import { upload } from "./uploads.js";

function send(form, file) {
  const error = form.querySelector(".error");
  if (!file) return;
  error.hidden = true;
  upload(form, file, form.action, new URLSearchParams(), ({ detail }) => {
    [error.hidden, error.textContent] = [false, detail];
    form.reset(); // Or choosing the same file again would do nothing.
  });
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
