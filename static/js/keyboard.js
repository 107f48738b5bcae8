// Keyboard shortcuts. They go by the key's place, so they also work in a Russian layout.
import { isTyping } from "./drafts.js";
import { on } from "./events.js";
import { endQuiet, ifAlone, ignore, isQuiet, noteChoice, watchField } from "./prose.js";

const help = document.getElementById("help");
const drawer = document.getElementById("drawer");

on("click", "[data-help]", () => help.showModal());
on("click", "#help [data-close]", () => help.close());

// Enter alone is a new line in an answer.
on("keydown", ".reply textarea:not([readonly])", ({ form }, event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
  watchField(event);
  if (!event.defaultPrevented) form.requestSubmit();
  event.preventDefault();
});

// What can't be undone is never one key away: the key only chooses, and a reason must follow.
function askWhy({ form }) {
  form.closest("details")?.setAttribute("open", "");
  form.elements.reason?.focus();
  form.scrollIntoView({ block: "nearest" }); // Focus alone may leave the field under a toast.
  noteChoice(form);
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

// A page with no search box leads to the Search page, unless something typed would be lost.
function search(scope) {
  const box = scope.querySelector("[data-search]");
  if (box) box.focus();
  else if (!drawer.open && !isTyping(scope)) document.querySelector("[data-search-page]")?.click();
}

// False if the key stands for nothing here.
function press(scope, item, key) {
  const selector = key === "z" ? "[data-undo]" : `[data-key="${CSS.escape(key)}"]`;
  const within = key === "z" ? document : (item ?? scope.querySelector("[data-shortcuts]"));
  const control = within?.querySelector(selector);
  if (!control) {
    if (!within && scope.querySelector(selector)) move(scope, null, 1);
    return false;
  }
  if (control.matches("a, button")) ifAlone(() => control.isConnected && control.click());
  else control.click();
  if (control.type === "radio") askWhy(control);
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!help || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    endQuiet();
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
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    watchField(event);
    return;
  }
  if (event.key === "Backspace" && isQuiet()) ignore(event);
  if (event.key.length > 1 && event.key !== "Enter") return;

  const scope = drawer.open ? drawer : document.getElementById("content");
  const item = target.closest("[data-item]");
  const key = keyOf(event);
  if (isQuiet()) ignore(event);
  else if (key === " " || (key === "Enter" && target !== item)) return;
  else if (key === "?") help.showModal();
  else if (key === "/") search(scope);
  else if (key === "j" || key === "k") move(scope, item, key === "j" ? 1 : -1);
  else if (event.repeat) return; // A key held down must not decide a whole queue.
  else if (key === "Enter") item.querySelector("[data-open]")?.click();
  else if (!press(scope, item, key)) ignore(event);
  event.preventDefault();
});
