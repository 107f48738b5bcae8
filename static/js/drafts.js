// What someone has begun to fill in outlasts a refresh. The form itself is carried over, with the
// version that it was shown for, so the server still notices evidence that came in the meantime.
const FORMS = "[data-drafts] form[method=post]";
const TEXT = "textarea, input:is([type=text], :not([type]))";

function isDraft(form) {
  if (form.dataset.released === "all") return false;
  const hasText = [...form.querySelectorAll(TEXT)].some((field) => field.value);
  return hasText || Boolean(form.querySelector("[type=radio]:checked, [role=alert]"));
}

export function isTyping(scope) {
  return [...scope.querySelectorAll(FORMS)].some(isDraft);
}

// For a form that the server has answered, so that the next refresh brings a new one.
export function release(element, { keepText = false } = {}) {
  const form = element.closest?.(FORMS);
  if (form) form.dataset.released = keepText ? "version" : "all";
}

// A second Enter, before the refresh has come, would be told that someone was quicker.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.dataset?.released === "all") event.preventDefault();
});

// Call it before `scope` is replaced, and what it gives afterwards.
export function hold(scope, { evenIfGone }) {
  const focused = document.activeElement;
  const drafts = [...scope.querySelectorAll(FORMS)].filter(isDraft).map((form) => {
    const list = form.closest("[data-drafts]");
    const place = [...list.children].findIndex((card) => card.contains(form));
    return { form, name: list.dataset.drafts, place, card: list.children[place] };
  });
  return () => {
    for (const { form, name, place, card } of drafts) {
      const list = scope.querySelector(`[data-drafts="${name}"]`);
      if (!list) continue;
      const fresh = [...list.querySelectorAll("form")].find((it) => it.action === form.action);
      if (fresh) {
        takeOver(form, fresh);
      } else if (evenIfGone) {
        const twin = card.dataset.item && list.querySelector(`[data-item="${card.dataset.item}"]`);
        if (twin) twin.append(form);
        else list.insertBefore(card, list.children[place] ?? null);
        markAsGone(twin || card, form);
      }
      if (form.contains(focused)) focused.focus({ preventScroll: true });
    }
  };
}

function markAsGone(card, form) {
  for (const poller of card.querySelectorAll("[data-background]")) poller.remove();
  if (!form.querySelector("[data-discard]")) {
    form.prepend(document.getElementById("gone").content.cloneNode(true));
  }
  htmx.process(card);
}

function takeOver(form, fresh) {
  if (form.dataset.released) {
    for (const { name, value } of fresh.querySelectorAll("[type=hidden]")) {
      form.elements[name].value = value;
    }
    delete form.dataset.released;
  }
  fresh.replaceWith(form);
  form.closest("details")?.setAttribute("open", "");
  htmx.process(form);
}
