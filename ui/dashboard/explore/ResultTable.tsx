import type { Explored, Group, Grouping, Value } from "../api/types";
import { type Cell, downloadCSV, headOf, OTHERS } from "../text/csv";
import { exact, plural } from "../text/numbers";
import { keyLabel, measuresIn, type Question, type Shown } from "./question";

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

interface Props {
  data: Group;
  question: Question;
  shown: Shown;
}

export function ResultTable({ data, question: { groupings, names }, shown }: Props) {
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
                <td key={name}>{shown.label(name, values)}</td>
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

/** Saves a row for each innermost group, and one for the groups that each limit cut. */
export function downloadResult({ data, meta }: Explored, question: Question) {
  const { source, groupings, names } = question;
  const cell = (value?: Value): Cell => (typeof value === "boolean" ? String(value) : value);
  const rowOf = (keys: Cell[], values: Record<string, Value>) => [
    ...groupings.map((_, depth) => keys[depth]),
    ...names.map((name) => cell(values[name])),
  ];
  function rowsOf({ groups, group_count = 0, others = {}, measures }: Group, keys: Cell[]): Cell[][] {
    if (!groups) return [rowOf(keys, measures)];
    const rows = groups.flatMap((group) => rowsOf(group, [...keys, cell(group.key)]));
    return group_count > groups.length ? [...rows, rowOf([...keys, OTHERS], others)] : rows;
  }
  const { isEstimate } = measuresIn(question, meta);
  const head = [...groupings.map(headingOf), ...names.map((name) => headOf(name, isEstimate(name)))];
  downloadCSV([source.name], meta, [head, ...rowsOf(data, [])]);
}
