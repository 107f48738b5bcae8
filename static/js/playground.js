// The playground's box, and the parts around it that follow the server. The box is never replaced.
import { on } from "./events.js";
import { currentPage, moveTo } from "./navigation.js";

const byId = (id) => document.getElementById(id);
const outbox = []; // sent one at a time, in order
let delivered = 0;
const beganAt = new WeakMap(); // by request
let shownAsOf = 0;

const pathOf = (url) => url.split("?")[0];
const settings = () => [...byId("play-setup").querySelectorAll("input")];

on("htmx:beforeRequest", "#playground", (_root, { detail }) => {
  beganAt.set(detail.xhr, performance.now());
  // Not on the document: a poll may take a button off the page before its press is answered.
  if (detail.requestConfig.verb === "post") detail.elt.addEventListener("played", played);
});

// A slow answer must not replace a newer one, and htmx can't place that of a poll that has gone.
on("htmx:beforeSwap", "#playground", (_root, { detail }) => {
  if (detail.target.id !== "playground" || detail.xhr.status === 204) return;
  const isCurrent = detail.requestConfig.elt.isConnected && beganAt.get(detail.xhr) >= shownAsOf;
  detail.shouldSwap = detail.xhr.status < 400 && isCurrent;
  if (detail.shouldSwap) shownAsOf = beganAt.get(detail.xhr);
  if ([404, 410].includes(detail.xhr.status)) {
    detail.target.dispatchEvent(new Event("outdated", { bubbles: true }));
  }
});

function look() {
  const source = byId("playground");
  // The subject is a field until the thread begins, and somebody may be typing in it.
  const whom = pathOf(currentPage()) === source.dataset.start ? "" : ",#play-whom";
  const selectOOB = source.dataset.live + whom;
  htmx.ajax("GET", currentPage(), { source, target: source, swap: "none", selectOOB }).catch(() => {});
}

// The server has taken a message or a press, and says where the thread is.
function played({ detail, target }) {
  moveTo(detail.url, { isStep: pathOf(detail.url) !== pathOf(currentPage()) });
  byId("toasts").replaceChildren();
  if (target === byId("play-box")) {
    outbox.shift();
    delivered += 1;
  } else if (target.closest(".chat")) {
    byId("play-text").focus({ preventScroll: true });
  }
  look();
}

async function deliver(form) {
  const box = form.elements.text;
  while (outbox.length) {
    const before = delivered;
    const values = Object.fromEntries(settings().map(({ name, value }) => [name, value]));
    // The token moves on only once a message is taken, so sending it again stores it once.
    Object.assign(values, { text: outbox[0], token: `${form.elements.token.value}-${delivered}` });
    const request = { source: form, target: "#toasts", values };
    await htmx.ajax("POST", pathOf(currentPage()), request).catch(() => {});
    if (delivered === before) box.value = [...outbox.splice(0), box.value].filter(Boolean).join("\n");
  }
}

on("submit", "#play-box", (form, event) => {
  event.preventDefault();
  const box = form.elements.text;
  if (!box.value.trim() || !settings().every((field) => field.reportValidity())) return;
  outbox.push(box.value);
  box.value = "";
  box.focus();
  form.closest(".chat").querySelector(".chat-scroll").scrollTo({ top: 0 }); // its end: see the CSS
  if (outbox.length === 1) deliver(form);
});

on("keydown", "#play-text", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (box.value.trim()) box.form.requestSubmit();
});

on("keydown", "#play-setup input", (_field, { key }) => {
  if (key === "Enter") setTimeout(() => byId("play-text").focus());
});

on("change", "#play-setup input", () => {
  if (!settings().every((field) => field.reportValidity())) return;
  const given = settings().filter(({ value }) => value).map(({ name, value }) => [name, value]);
  moveTo(`${pathOf(currentPage())}?${new URLSearchParams(given)}`, { isStep: false });
  look();
});
