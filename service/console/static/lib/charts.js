// Line charts.

import { h, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [360, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [54, 348, 10, 208];
const DOTTED_UP_TO = 40;
const COLOURS = 12;

/** About five round ticks that cover the values. */
function ticks(values, { counts }) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low < 1e-6) [low, high] = counts ? [low, low + 1] : [low - 0.05, high];
  const rough = Math.max((high - low) / 5, counts ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9);
  const length = Math.ceil(high / step - 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

const scale = (marks, from, to) => (value) => from + ((value - marks[0]) / (marks.at(-1) - marks[0])) * (to - from);
const short = (value) => Number(value.toPrecision(4));

/**
 * Each of `series` has a `name`, `points` as `[x, y]` or `[x, y, count]`, and optionally one point to `mark`.
 * An axis has a `title`, and optionally a `range` to cover and whether it `counts`. `guide` is a dashed line.
 */
export function chart(title, x, y, series, guide) {
  series = series.map((line) => ({ ...line, points: line.points.filter(([, value]) => value != null) }));
  const points = series.flatMap((line) => line.points);
  if (!points.length) return null;
  const [xs, ys] = [x, y].map((axis, side) =>
    ticks([...(axis.range ?? []), ...points.map((point) => point[side])], axis),
  );
  const [across, up] = [scale(xs, LEFT, RIGHT), scale(ys, BOTTOM, TOP)];
  const through = (line) => line.map(([a, b]) => `${across(a).toFixed(1)},${up(b).toFixed(1)}`).join(" ");
  const dot = ([a, b], spec, r) =>
    svg(spec, { cx: across(a), cy: up(b), r }, svg("title", `${x.title} ${short(a)}, ${y.title} ${short(b)}`));
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}: ${y.title} against ${x.title}` },
    ys.map((tick) => [
      svg("line.rule", { x1: LEFT, x2: RIGHT, y1: up(tick), y2: up(tick) }),
      svg("text", { x: LEFT - 6, y: up(tick) + 4, "text-anchor": "end" }, tick),
    ]),
    xs.map((tick) => svg("text", { x: across(tick), y: BOTTOM + 16, "text-anchor": "middle" }, tick)),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, x.title),
    svg("text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title),
    guide && svg("polyline.guide", { points: through(guide) }),
    series.map((line, index) =>
      svg(
        `g.series-${index % COLOURS}`,
        svg("polyline", { points: through(line.points) }),
        line.points.length <= DOTTED_UP_TO &&
          line.points.map((point) => dot(point, "circle", 2.5 + Math.log10(point[2] ?? 1))),
        line.mark && dot(line.mark, "circle.ring", 5),
      ),
    ),
  );
  const legend =
    series.length > 1 &&
    h(
      "ul.legend",
      series.map((line, index) => h(`li.series-${index % COLOURS}`, line.name)),
    );
  return h("figure.chart", h("figcaption", title), plot, legend);
}

export const charts = (...figures) => h("div.charts", figures);
