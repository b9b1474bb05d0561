// Everything from the daemon reaches the page through textContent, so that a name is never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
