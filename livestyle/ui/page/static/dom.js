// Everything from the daemon reaches the page through textContent, so that a name is never markup.

const NOTICE_MS = 10000;

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export const press = (button, pressed) => button.setAttribute("aria-pressed", pressed);

// Shows a value in a menu, adding it if the menu does not offer it.
export function choose(menu, value, text = value) {
  if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(text, value));
  if (menu.value !== value) menu.value = value;
}

let noticeTimer;

export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MS);
}

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
