import type { Group, Grouping, Value } from "../api/explore";
import { type Cell, downloadCSV } from "../text/csv";
import { exact, plural } from "../text/numbers";
import { keyLabel, type Question, valueLabel } from "./question";

/** More than a page can lay out without a pause. */
const MOST_LINES = 2000;

interface Line {
  depth: number;
  title: string;
  values: Record<string, Value>;
  /** Of the largest group beside it, by the first measure. */
  share?: number;
  isParent?: boolean;
}

function linesOf(parent: Group, groupings: Grouping[], measure: string, depth = 0): Line[] {
  const { groups = [], group_count = 0, others = {} } = parent;
  const size = (group: Group) => Math.max(0, Number(group.measures[measure])) || 0;
  const largest = groups.reduce((most, group) => Math.max(most, size(group)), 0) || 1;
  const lines = groups.flatMap((group): Line[] => [
    {
      depth,
      title: keyLabel(group.key, groupings[depth]),
      values: group.measures,
      share: size(group) / largest,
      isParent: group.groups !== undefined,
    },
    ...linesOf(group, groupings, measure, depth + 1),
  ]);
  const cut = group_count - groups.length;
  return cut > 0 ? [...lines, { depth, title: plural(cut, "other"), values: others }] : lines;
}

const headingOf = ({ field, interval }: Grouping) => field ?? interval ?? "";

export function ResultTable({ data, question: { groupings, names } }: { data: Group; question: Question }) {
  const lines = linesOf(data, groupings, names[0] ?? "");
  return (
    <div class="result-table">
      <table class="ranks">
        <thead>
          <tr>
            <th scope="col">{groupings.map(headingOf).join(" › ")}</th>
            {names.map((name) => (
              <th scope="col" key={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {lines.slice(0, MOST_LINES).map(({ depth, title, values, share, isParent }, i) => (
            <tr key={i} class={isParent ? "parent" : undefined}>
              <th scope="row" style={{ "--share": `${share ?? 0}`, "--depth": `${depth}` }}>
                <span class={share === undefined ? "muted" : undefined} title={title}>
                  <bdi class="clip">{title}</bdi>
                </span>
              </th>
              {names.map((name) => (
                <td key={name}>{valueLabel(values[name])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > MOST_LINES && (
        <p class="muted">These are the first {exact(MOST_LINES)} lines. The CSV has every group.</p>
      )}
    </div>
  );
}

/** Saves a row for each innermost group. */
export function downloadResult(data: Group, { source, groupings, names }: Question) {
  const cell = (value?: Value): Cell => (typeof value === "boolean" ? String(value) : value);
  const rowsOf = ({ groups, measures }: Group, keys: Cell[]): Cell[][] =>
    groups?.flatMap((group) => rowsOf(group, [...keys, cell(group.key)])) ?? [
      [...keys, ...names.map((name) => cell(measures[name]))],
    ];
  downloadCSV(source.name, [[...groupings.map(headingOf), ...names], ...rowsOf(data, [])]);
}
