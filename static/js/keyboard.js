// Keyboard shortcuts. They go by the key's place, so they also work in a Russian layout.
import { on } from "./events.js";

const help = document.getElementById("help");
const drawer = document.getElementById("drawer");

on("click", "[data-help]", () => help.showModal());
on("click", "#help [data-close]", () => help.close());

// What can't be undone is never one key away: the key only chooses, and a reason must follow.
function askWhy({ form }) {
  form.closest("details")?.setAttribute("open", "");
  form.elements.reason?.focus();
}

function keyOf({ key, code }) {
  if (/^[a-z0-9/?]$/.test(key)) return key;
  if (code === "Slash") return key === "," ? "?" : "/";
  return /^[а-яё]$/.test(key) && code.startsWith("Key") ? code.slice(3).toLowerCase() : key;
}

function move(scope, item, step) {
  const items = [...scope.querySelectorAll("[data-item]:not(details:not([open]) *)")];
  const next = item ? items[items.indexOf(item) + step] : items[0];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!help || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    if (menu) {
      menu.open = false;
      event.preventDefault();
    } else if (target.matches("[data-search]")) {
      target.blur();
      event.preventDefault();
    } else if (target.matches("[data-item] :is(textarea, input:not([type=checkbox]))")) {
      target.closest("[data-item]").focus();
      event.preventDefault();
    }
    return;
  }
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return;

  const scope = drawer.open ? drawer : document.getElementById("content");
  const item = target.closest("[data-item]");
  const key = keyOf(event);
  if (key === "?") help.showModal();
  else if (key === "/") scope.querySelector("[data-search]")?.focus();
  else if (key === "j" || key === "k") move(scope, item, key === "j" ? 1 : -1);
  else if (event.repeat) return; // A key held down must not decide a whole queue.
  else if (key === "z") document.querySelector("[data-undo]")?.click();
  else if (key === "Enter" && target === item) item.querySelector("[data-open]")?.click();
  else if (/^[a-z0-9]$/.test(key)) {
    const within = item ?? scope.querySelector("[data-shortcuts]");
    const control = within?.querySelector(`[data-key="${key}"]`);
    control?.click();
    if (control?.type === "radio") askWhy(control);
  } else return;
  event.preventDefault();
});
