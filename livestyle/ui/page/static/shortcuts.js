// The computer's keys that work controls. Those that play notes are in keyboard.js.

import { byId } from "./dom.js";

const ACTIONS = { ArrowLeft: "previous", ArrowRight: "next", KeyB: "tap", KeyC: "bypass", Escape: "panic" };
const AMOUNT_STEPS = { ArrowUp: 2, ArrowDown: -2 };
const SECOND_DIGIT_MS = 700; // a digit typed within this time of another makes a number with it

export function listenForShortcuts(bank, controls) {
  // Someone who reaches a control by Tab needs the arrows and Space for it. After a click they are shortcuts.
  let tabbed = false;
  addEventListener("pointerdown", () => (tabbed = false), { capture: true });
  let last = { number: 0, timeMs: -Infinity };

  function typeDigit(digit, timeMs) {
    const joined = 10 * last.number + digit;
    last = { number: timeMs - last.timeMs < SECOND_DIGIT_MS && joined < bank.size ? joined : digit, timeMs };
    bank.chooseStyle(last.number);
  }

  function jobFor({ code, shiftKey, timeStamp }) {
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(code);
    if (digit) return () => typeDigit(Number(digit[1]), timeStamp);
    if (code in ACTIONS) return () => controls.ask(ACTIONS[code]);
    if (code in AMOUNT_STEPS) return () => controls.stepAmount(AMOUNT_STEPS[code]);
    if (code === "KeyV") return () => (shiftKey ? controls.stepVariationBack() : controls.ask("variation"));
    if (code === "KeyN") return () => bank.chooseNextPart();
    if (code === "Space") return () => byId("play").click();
  }

  addEventListener("keydown", (event) => {
    const { code, target } = event;
    tabbed ||= code === "Tab";
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("[type=number]") && /^(Arrow|Digit|Numpad)/.test(code)) return;
    if (tabbed && target.matches("select, input") && /^(Arrow|Space)/.test(code)) return;
    if (tabbed && target.matches("button") && code === "Space") return;
    const job = jobFor(event);
    if (!job) return;
    event.preventDefault();
    if (!tabbed) target.blur(); // Firefox would work the control too
    if (!event.repeat || code in AMOUNT_STEPS) job();
  });
}
