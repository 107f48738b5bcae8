// The drawer, live filters and refreshing in place, each kept in step with the URL and with Back.
// History entries hold URLs and never content, so nothing erased lives on in the browser.
import { hold, isTyping, release } from "./drafts.js";
import { on } from "./events.js";

const drawer = document.getElementById("drawer");
const drawerBody = document.getElementById("drawer-body");
const content = document.getElementById("content");
const toasts = document.getElementById("toasts");
let pageUrl = location.pathname + location.search;
let whereIfGone = "";
let backFromDrawer = () => {};
const afterSwap = new WeakMap(); // by request

// A page that was loaded at a drawer's URL starts afresh.
history.replaceState({ page: pageUrl, depth: 0 }, "");
const depth = () => history.state?.depth ?? 0;

export const currentPage = () => pageUrl;

// For a page that has changed in place, and is now what `url` would show. Back undoes a step.
export function moveTo(url, { isStep }) {
  if (url === pageUrl) return;
  pageUrl = url;
  history[isStep ? "pushState" : "replaceState"]({ page: url, depth: 0 }, "", url);
}

function loadDrawer() {
  htmx.ajax("GET", location.pathname + location.search, { source: drawerBody, target: drawerBody });
}

function pushDrawer(url) {
  history.pushState({ page: pageUrl, depth: depth() + 1 }, "", url);
}

function closeDrawer() {
  if (depth()) history.go(-depth());
  else drawer.close();
}

// The page and its drawer both leave the history.
function leaveFor(url) {
  if (!depth()) return location.replace(url);
  addEventListener("popstate", () => location.replace(url), { once: true });
  closeDrawer();
}

function refresh() {
  htmx.ajax("GET", pageUrl, {
    source: content,
    target: content,
    select: "#content > *",
    selectOOB: "#nav",
  });
}

// Shows how things stand now, after a change that the person at `element` did not make.
function catchUp(element) {
  if (drawer.contains(element)) loadDrawer();
  refresh();
}

// Gives a function that puts the focus back on the item that has it now. If that was decided and
// is gone, the same place holds the next one.
function keepPlace() {
  const items = () => [...content.querySelectorAll("[data-item]")];
  const item = document.activeElement.closest("[data-item]");
  const place = items().indexOf(item);
  return () => {
    if (place < 0 || content.contains(document.activeElement)) return;
    const same = item.dataset.item && items().find((it) => it.dataset.item === item.dataset.item);
    (same || items()[place] || items().at(-1) || content).focus({ preventScroll: Boolean(same) });
  };
}

on("click", "a[data-drawer]", (link, event) => {
  if (!drawer || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  pushDrawer(link.href);
  loadDrawer();
});
on("click", "[data-back]", () => history.back());
on("click", "#drawer [data-close]", closeDrawer);
drawer?.addEventListener("mousedown", ({ target }) => target === drawer && closeDrawer());
drawer?.addEventListener("cancel", (event) => {
  event.preventDefault();
  closeDrawer();
});
drawer?.addEventListener("close", () => {
  drawerBody.replaceChildren();
  document.body.append(toasts);
  backFromDrawer();
});

addEventListener("popstate", ({ state }) => {
  if (!state) history.replaceState({ page: pageUrl, depth: 0 }, ""); // a jump to an anchor
  else if (state.page !== pageUrl) location.reload();
  else if (state.depth) loadDrawer();
  else drawer?.close();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// The server says that something changed, and what should become of the drawer.
document.addEventListener("changed", ({ detail, target }) => {
  whereIfGone = detail.ifGone;
  release(target);
  if (detail.erased && pageUrl.includes(detail.erased)) return leaveFor(detail.ifGone);
  if (drawer.open && detail.drawer === "back") history.back();
  else if (drawer.open && detail.drawer === "close") closeDrawer();
  else if (drawer.open && detail.drawer === "reload") loadDrawer();
  refresh();
});

document.addEventListener("outdated", ({ target }) => catchUp(target));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { target, xhr, requestConfig } = detail;
  const failed = xhr.status >= 400;
  if (!failed && requestConfig.verb === "get" && [content, drawerBody].includes(target)) {
    // After an erasure, an item that has gone may be what was erased.
    const steps = [hold(target, { evenIfGone: !whereIfGone })];
    afterSwap.set(xhr, target === content ? [...steps, keepPlace()] : steps);
  }
  if (failed && target.matches("[data-background]")) {
    detail.shouldSwap = false;
  } else if (failed && target === content) {
    detail.shouldSwap = false;
    if (xhr.status < 500 || !isTyping(content)) location.replace(whereIfGone || pageUrl);
  } else if (target.id === "results" && !failed) {
    detail.selectOverride = "#results > *";
    const url = new URL(xhr.responseURL);
    const given = [...url.searchParams].filter(([, value]) => value);
    pageUrl = url.pathname + (given.length ? `?${new URLSearchParams(given)}` : "");
    history.replaceState({ page: pageUrl, depth: 0 }, "", pageUrl);
  } else if (target === toasts && [409, 410].includes(xhr.status)) {
    // Somebody else got there first: show how things stand now.
    release(requestConfig.elt, { keepText: xhr.status === 409 });
    if (drawer.open) loadDrawer();
    refresh();
  }
});

document.addEventListener("htmx:afterSwap", ({ detail, target }) => {
  if (target !== detail.target) return; // It also fires for what is swapped out of band.
  if (target === drawerBody) showDrawer(detail);
  for (const step of afterSwap.get(detail.xhr) ?? []) step();
  if (target.matches("[data-item]")) {
    // A refused form has come back in its card.
    (target.querySelector("[aria-invalid]") ?? target).focus();
    if (detail.xhr.status === 409) catchUp(target);
  }
});

function showDrawer(detail) {
  if (!drawer.open) {
    backFromDrawer = keepPlace();
    drawer.showModal();
    drawer.append(toasts); // Whatever is outside a modal dialog can't be clicked.
  }
  const pageLink = document.getElementById("drawer-page");
  pageLink.href = location.href;
  pageLink.hidden = detail.requestConfig.verb !== "get";
  drawerBody.scrollTop = 0;
  const field = drawerBody.querySelector("[aria-invalid], [autofocus]");
  (field ?? drawerBody).focus();
  if (field instanceof HTMLTextAreaElement) field.selectionStart = field.value.length;
}
