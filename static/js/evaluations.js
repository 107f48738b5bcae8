// The Evaluations screen: starting a run from a file, and choosing runs to compare.
import { on } from "./events.js";
import { upload } from "./uploads.js";

// In place, so that the file stays chosen if an option was at fault.
function showRefusal(form, { detail, errors }) {
  const name = errors?.[0]?.field ?? "";
  const option = form.querySelector(`.fold [name="${CSS.escape(name)}"]`);
  const input = option ?? form.querySelector("[type=file]");
  const error = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
  error.textContent = detail;
  input.closest(".field").append(error);
  if (option) option.closest("details").open = true;
  else input.value = ""; // A browser won't send a file that was edited after it was chosen.
  input.focus();
}

on("submit", "[data-suite-upload]", (form, event) => {
  const [file] = form.querySelector("[type=file]").files;
  if (form.elements.suite.value !== "file" || !file) return;
  event.preventDefault();
  for (const error of form.querySelectorAll("[role=alert]")) error.remove();
  const query = new URLSearchParams(new FormData(form));
  query.delete("csrfmiddlewaretoken");
  upload(form, file, form.dataset.suiteUpload, query, (refusal) => showRefusal(form, refusal));
});

on("change", "[data-compare]", (form) => {
  const chosen = form.querySelectorAll(":checked").length;
  form.querySelector("button").disabled = chosen < 2 || chosen > Number(form.dataset.compare);
});

// The browser can't point at a wrong option while it is folded away. This event does not bubble.
document.addEventListener(
  "invalid",
  ({ target }) => target.closest("[data-suite-upload] details")?.toggleAttribute("open", true),
  { capture: true },
);
