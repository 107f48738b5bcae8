// The drawer, live filters and refreshing in place, each kept in step with the URL and with Back.
// History entries hold URLs and never content, so nothing erased lives on in the browser.
import { on } from "./events.js";

const drawer = document.getElementById("drawer");
const drawerBody = document.getElementById("drawer-body");
const content = document.getElementById("content");
const toasts = document.getElementById("toasts");
let pageUrl = location.pathname + location.search;
let whereIfGone = "";

// A page that was loaded at a drawer's URL starts afresh.
history.replaceState({ page: pageUrl, depth: 0 }, "");
const depth = () => history.state?.depth ?? 0;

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

async function refresh() {
  const items = () => [...content.querySelectorAll("[data-item]")];
  const place = items().indexOf(document.activeElement.closest("[data-item]"));
  await htmx.ajax("GET", pageUrl, {
    source: content,
    target: content,
    select: "#content > *",
    selectOOB: "#nav",
  });
  // The item that was decided is gone, so the same place now holds the next one.
  if (place >= 0) (items()[place] ?? items().at(-1))?.focus({ preventScroll: true });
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
});

addEventListener("popstate", ({ state }) => {
  if (!state) history.replaceState({ page: pageUrl, depth: 0 }, ""); // a jump to an anchor
  else if (state.page !== pageUrl) location.reload();
  else if (state.depth) loadDrawer();
  else drawer?.close();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// The server says that something changed, and what should become of the drawer.
document.addEventListener("changed", ({ detail }) => {
  whereIfGone = detail.ifGone;
  if (drawer.open && detail.drawer === "back") history.back();
  else if (drawer.open && detail.drawer === "close") closeDrawer();
  else if (drawer.open && detail.drawer === "reload") loadDrawer();
  refresh();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { target, xhr } = detail;
  const failed = xhr.status >= 400;
  if (failed && target.matches("[data-background]")) {
    detail.shouldSwap = false;
  } else if (failed && target === content) {
    detail.shouldSwap = false;
    location.replace(whereIfGone || pageUrl);
  } else if (target.id === "results" && !failed) {
    detail.selectOverride = "#results > *";
    const url = new URL(xhr.responseURL);
    const given = [...url.searchParams].filter(([, value]) => value);
    pageUrl = url.pathname + (given.length ? `?${new URLSearchParams(given)}` : "");
    history.replaceState({ page: pageUrl, depth: 0 }, "", pageUrl);
  } else if (target === toasts && [409, 410].includes(xhr.status)) {
    // Somebody else got there first: show how things stand now.
    if (drawer.open) loadDrawer();
    refresh();
  }
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target !== drawerBody) return;
  if (!drawer.open) {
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
});
