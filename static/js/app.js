// The small behaviours that every page shares.
import "./keyboard.js";
import { release } from "./drafts.js";
import { on } from "./events.js";
import "./evaluations.js";
import "./imports.js";
import "./navigation.js";
import "./overview.js";
import "./playground.js";

const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `memoryadmin_time_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

document.querySelector("[data-submit-on-load]")?.submit();

// On a phone the sections and tabs scroll sideways.
function showCurrent() {
  for (const current of document.querySelectorAll(":is(#nav, .tabs) [aria-current]")) {
    const left = current.offsetLeft + (current.offsetWidth - innerWidth) / 2;
    current.parentElement.scrollTo({ left });
  }
}

showCurrent();
matchMedia("(max-width: 760px)").addEventListener("change", showCurrent);
document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "content" && showCurrent());

on("click", "[data-unfold]", (button) => {
  button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true");
});

// Menus

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("[data-drawer], [data-help]")) menu.open = false;
  }
});

// Toasts

const toasts = document.getElementById("toasts");
let toastTimer;

function fadeToastLater() {
  clearTimeout(toastTimer);
  // One that offers something, or reports a failure, stays until it is replaced or closed.
  if (toasts.querySelector("form, a, .failed")) return;
  toastTimer = setTimeout(() => toasts.replaceChildren(), 5000);
}

if (toasts) {
  fadeToastLater();
  new MutationObserver(fadeToastLater).observe(toasts, { childList: true });
}
on("click", "[data-dismiss]", () => toasts.replaceChildren());
document.addEventListener("htmx:sendError", ({ target }) => {
  if (target.matches("[data-background]")) return;
  toasts.replaceChildren(document.getElementById("offline").content.cloneNode(true));
});

// Copying

on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  // The clipboard API is missing on plain HTTP, except on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else document.execCommand("copy");
  button.querySelector("span").textContent = button.dataset.copy;
});

// Selecting rows

on("change", ".bulk", (form, { target }) => {
  const boxes = [...form.querySelectorAll("[name=item]")];
  if (target.matches("[data-select-all]")) for (const box of boxes) box.checked = target.checked;
  form.querySelector("[data-selected]").textContent = boxes.filter((box) => box.checked).length;
});

// Drafts

on("click", "[data-discard]", (button) => {
  release(button);
  button.dispatchEvent(new Event("outdated", { bubbles: true }));
});
