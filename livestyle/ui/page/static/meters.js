// The detection meters: for each style, how likely it was in each of the last bars.

import { byId, element } from "./dom.js";

const BARS_SHOWN = 16;
const percent = (share) => `${Math.round(100 * share)}%`;

export function showHearing(bars) {
  const recent = bars.slice(-BARS_SHOWN);
  const { heard = {}, label, verdict } = recent.at(-1) ?? {};
  const sure = verdict === "sure";
  byId("verdict").textContent = (sure ? label : verdict) ?? "listening…";
  byId("verdict").classList.toggle("sure", sure);
  const rows = Object.entries(heard).map(([name, share]) => {
    const history = element("div", "history");
    for (let back = BARS_SHOWN; back > 0; back--) {
      history.appendChild(element("i")).style.setProperty("--level", percent(recent.at(-back)?.heard[name] ?? 0));
    }
    const row = element("li", sure && name === label ? "best" : "");
    row.append(element("span", "", name), history, element("output", "", percent(share)));
    return row;
  });
  byId("meters").replaceChildren(...rows);
}
