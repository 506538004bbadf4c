// Spend by day as a chart, and by model and owner as tables. Days are the daemon's, in UTC.

import { useSignal } from "@preact/signals";
import { useState } from "preact/hooks";
import { allPages, api } from "../api/client";
import type { Schemas } from "../api/types";
import { useResource } from "../state/resource";
import { usage } from "../state/roster";
import { compact, dollars } from "../text/format";
import { prose } from "../text/visible";
import { Segments } from "../ui/fields";
import { Loaded } from "../ui/notice";

type Row = Schemas["DailyUsage"];

const DAY_MS = 86_400_000;
const COLOURS = 5;
const RANGES = [
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
] as const;

const cost = (rows: Row[]) => rows.reduce((sum, row) => sum + row.known_cost_usd, 0);
const tokens = (rows: Row[]) => rows.reduce((sum, row) => sum + row.input_tokens + row.output_tokens, 0);

function lastDays(count: number): string[] {
  return Array.from({ length: count }, (_, n) =>
    new Date(Date.now() - (count - 1 - n) * DAY_MS).toISOString().slice(0, 10),
  );
}

function dayName(day = ""): string {
  return new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
}

/** The dearest first. */
function grouped(rows: Row[], by: "model" | "owner"): [string, Row[]][] {
  const names = [...new Set(rows.map((row) => row[by]))];
  const groups = names.map((name): [string, Row[]] => [name, rows.filter((row) => row[by] === name)]);
  return groups.sort(([, a], [, b]) => cost(b) - cost(a) || tokens(b) - tokens(a));
}

export function Spend() {
  const range = useSignal<(typeof RANGES)[number][0]>("30");
  const days = lastDays(Number(range.value));
  const load = () =>
    allPages(
      (page) => api.GET("/usage", { params: { query: { ...page, since: days[0] } } }),
      (page) => page.usage,
    );
  const spend = useResource(range.value, load, usage.value);
  return (
    <>
      <div class="toolbar">
        <Segments label="Range" bind={range} options={RANGES} />
      </div>
      <Loaded from={spend}>
        {(rows) => (
          <>
            <Chart rows={rows} days={days} />
            {rows.length > 0 && <Totals name="Model" groups={grouped(rows, "model")} />}
            {grouped(rows, "owner").length > 1 && <Totals name="Owner" groups={grouped(rows, "owner")} />}
            {rows.some((row) => row.cost_usd == null) && (
              <p class="hint">Replies from a model with no known price count as tokens, but not as dollars.</p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Chart({ rows, days }: { rows: Row[]; days: string[] }) {
  const [pointed, setPointed] = useState<string>();
  const isPriced = cost(rows) > 0 || rows.length === 0;
  const measure = isPriced ? cost : tokens;
  const say = (some: Row[]) => (isPriced ? dollars(cost(some)) : `${compact(tokens(some))} tokens`);
  const on = (day: string, some = rows) => some.filter((row) => row.day === day);
  const top = roundUp(Math.max(...days.map((day) => measure(on(day)))));
  const models = grouped(rows, "model");
  const told = days.filter((day) => on(day).length > 0).map((day) => `${dayName(day)}: ${say(on(day))}`);
  return (
    <section class="card chart">
      <p class="label">{pointed ? dayName(pointed) : `The last ${days.length} days`}</p>
      <p class="figure">{say(pointed ? on(pointed) : rows)}</p>
      <div
        class="plot"
        role="img"
        aria-label={`Spend by day. ${told.join(", ")}`}
        onPointerLeave={() => setPointed(undefined)}
      >
        <div class="plot-scale">
          {[top, top / 2, 0].map((level) => (
            <span key={level}>{isPriced ? dollars(level) : compact(level)}</span>
          ))}
        </div>
        <div class="plot-days">
          {days.map((day) => (
            <div key={day} class="plot-day" onPointerEnter={() => setPointed(day)}>
              {models.map(([model, some], n) => (
                <div
                  key={model}
                  class={`series-${n % COLOURS}`}
                  style={{ height: `${(100 * measure(on(day, some))) / top}%` }}
                />
              ))}
            </div>
          ))}
        </div>
        <div class="plot-dates">
          <span>{dayName(days[0])}</span>
          <span>{dayName(days.at(-1))}</span>
        </div>
      </div>
    </section>
  );
}

/** To a number whose half is round too. */
function roundUp(most: number): number {
  if (most <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 0.02)));
  return unit * ([2, 4, 6, 8].find((times) => times * unit >= most) ?? 10);
}

function Totals({ name, groups }: { name: "Model" | "Owner"; groups: [string, Row[]][] }) {
  const sum = (rows: Row[], part: "input_tokens" | "output_tokens") =>
    compact(rows.reduce((all, row) => all + row[part], 0));
  return (
    <div class="card totals">
      <table>
        <thead>
          <tr>
            <th>{name}</th>
            <th>In</th>
            <th>Out</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {groups.map(([group, rows], n) => (
            <tr key={group}>
              <td>
                {name === "Model" && <span class={`swatch series-${n % COLOURS}`} />}
                {prose(group)}
              </td>
              <td>{sum(rows, "input_tokens")}</td>
              <td>{sum(rows, "output_tokens")}</td>
              <td>{rows.every((row) => row.cost_usd == null) && cost(rows) === 0 ? "Unknown" : dollars(cost(rows))}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
