// Numbers, times and names as they are shown.

import { h } from "./dom.js";

export const MISSING = "–";
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export const whole = (value) => (value == null ? MISSING : WHOLE.format(Math.round(value) || 0).replace("-", "−"));
export const figure = (value, digits = 3) => (value == null ? MISSING : value.toFixed(digits));
export const signed = (value) => ["−", "", "+"][Math.sign(Number(figure(value))) + 1] + figure(Math.abs(value));
export const plural = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name) => capital(name.replaceAll("_", " "));
const time = (style) => (iso) => h("time", { datetime: iso, title: iso }, style.format(new Date(iso)));
export const [moment, clock] = [time(MOMENT), time(CLOCK)];
/** A threshold can be far below a thousandth. */
export const significant = (value) => (value < 0.01 ? value.toPrecision(2) : figure(value));

/** Rounding never shows what is merely likely as certain. */
export function percent(share) {
  if (share == null) return MISSING;
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

export function duration(seconds) {
  const total = Math.max(0, Math.round(seconds));
  if (total < 60) return `${total || "<1"} s`;
  const minutes = Math.floor(total / 60);
  return minutes < 60 ? `${minutes} min ${total % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function size(bytes) {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${["B", "kB", "MB", "GB"][step]}`;
}

/** Any JSON value on one line. */
export function plain(value) {
  if (Array.isArray(value)) return value.map(plain).join(", ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value?.constructor !== Object) return String(value ?? "");
  const parts = Object.entries(value).map(([name, part]) => [name, plain(part)]);
  return parts.flatMap(([name, text]) => (text ? [`${name}: ${text}`] : [])).join("; ");
}
