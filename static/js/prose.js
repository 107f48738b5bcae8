// Tells shortcuts from words that were meant for a field. Words come in a run, with no pause.
const QUIET_MS = 1000;
const WORD_MS = 250; // A key that follows another this soon may be the same word's next letter.

const sending = new Set();
let isOutdated = false;
let quietUntil = 0;
let held = null;
let choice = null;
let hintTimer;

const isBusy = () => isOutdated || sending.size > 0;
export const isQuiet = () => isBusy() || held !== null || performance.now() < quietUntil;

// From an act until the page shows its result, nobody can know which item a key would reach.
document.addEventListener("changed", () => (isOutdated = true));
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, target, requestConfig } }) => {
  if (requestConfig.verb === "post") sending.add(xhr);
  xhr.addEventListener("loadend", () => {
    sending.delete(xhr);
    if (target.id === "content") isOutdated = false;
  });
});
document.addEventListener("pointerdown", endQuiet);

function hint(id, ms) {
  clearTimeout(hintTimer);
  hideHints();
  document.getElementById(id).showPopover();
  hintTimer = setTimeout(hideHints, ms);
}

function hideHints() {
  for (const shown of document.querySelectorAll(".key-hint:popover-open")) shown.hidePopover();
}

function letGo() {
  clearTimeout(held);
  held = null;
}

export function endQuiet() {
  letGo();
  quietUntil = 0;
}

export function ignore(event) {
  event.preventDefault();
  letGo();
  quietUntil = performance.now() + QUIET_MS;
  hint("keys-ignored", 2 * QUIET_MS);
}

// For what one key carries out: it waits to see that the key did not begin a word.
export function ifAlone(act) {
  held = setTimeout(() => {
    held = null;
    act();
  }, WORD_MS);
}

export function noteChoice(form) {
  choice = { form, at: performance.now() };
}

export function watchField(event) {
  const { key, target } = event;
  const isText = key.length === 1;
  const { form } = target;
  const isSent = form?.matches("[method=post].htmx-request, [data-released=all]");
  if (isBusy() && isSent && (isText || key === "Enter")) return ignore(event);
  // A refresh may take the field away in the middle of a word.
  if (isText) quietUntil = performance.now() + QUIET_MS;
  else if (key === "Enter" || key === "Tab") endQuiet();
  if (choice && form === choice.form && target.name === "reason") watchReason(event, isText);
}

// "refund is there" can't be told from `r` and the reason "efund is there", so that is asked about.
function watchReason(event, isText) {
  if (isText) {
    const isSoon = performance.now() - choice.at < WORD_MS;
    choice.mayBeWord ??= isSoon && !/[\p{Lu}\d]/u.test(event.key);
    choice.wasAsked = false;
  } else if (event.key === "Enter" && choice.mayBeWord) {
    if (choice.wasAsked && !event.repeat) return hideHints();
    event.preventDefault();
    choice.wasAsked = true;
    hint("keys-unsure", 8 * QUIET_MS);
  }
}
