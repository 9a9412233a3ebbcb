import type { FieldType, Filter, Grouping, Measure, Source } from "../api/types";
import { Check, Field } from "../components/Form";
import { asOptions, Select } from "../components/Select";
import { FilterFields } from "../controls/FilterFields";
import { withFilters } from "../state/filters";
import { navigate } from "../state/url";
import { filterWords, isEquality, NOT_SET } from "../text/fields";
import { ChipList } from "./ChipList";
import { FieldPicker, fieldsOf, NUMBERS, VISIBLE } from "./FieldPicker";
import { GroupingFields } from "./GroupingFields";
import { groupingWords, measureWords, OPS, type Question, withList } from "./question";

export function Builder({ question: { source, filters, measures, groupings } }: { question: Question }) {
  return (
    <section class="card builder" aria-label="Question">
      <ChipList<Measure>
        title="Measure"
        noun="measure"
        items={measures}
        blank={measureOf(source, "distinct")}
        words={measureWords}
        onChange={(items) => navigate(withList("measures", items))}
      >
        {(measure, onChange) => <MeasureFields source={source} value={measure} onChange={onChange} />}
      </ChipList>
      <ChipList<Grouping>
        title="Group by"
        noun="grouping"
        items={groupings}
        blank={{ field: fieldsOf(source, VISIBLE)[0] ?? "" }}
        words={groupingWords}
        onChange={(items) => navigate(withList("by", timeLast(items)))}
      >
        {(grouping, onChange) => <GroupingFields source={source} value={grouping} onChange={onChange} />}
      </ChipList>
      <ChipList<Filter>
        title="Filter"
        noun="filter"
        items={filters}
        blank={blankFilter(source)}
        words={filterWords}
        onChange={(items) => navigate(withFilters(items.map(withUnset)))}
      >
        {(filter, onChange) => <Condition source={source} value={filter} onChange={onChange} />}
      </ChipList>
    </section>
  );
}

/** Rows and chips show a missing value as a label. Typed, that means the missing value as well as the text. */
function withUnset(filter: Filter): Filter {
  const { op, values = [] } = filter;
  return isEquality(op) && values.includes(NOT_SET) ? { ...filter, values: [...new Set([...values, ""])] } : filter;
}

/** Innermost, time makes a line of each group. */
const timeLast = (groupings: Grouping[]) => groupings.toSorted((a, b) => (a.interval ? 1 : 0) - (b.interval ? 1 : 0));

interface Editor<Item> {
  source: Source;
  value: Item;
  onChange(value: Item): void;
}

const blankFilter = (source: Source): Filter => ({ field: fieldsOf(source, VISIBLE)[0] ?? "", op: "is", values: [""] });

function Condition({ source, value, onChange, label }: Editor<Filter> & { label?: string }) {
  const isBoolean = fieldsOf(source, ["boolean"]).includes(value.field);
  return (
    <FilterFields filter={value} suggestions={isBoolean ? ["true", "false"] : []} onChange={onChange}>
      <FieldPicker
        source={source}
        label={label}
        options={fieldsOf(source, VISIBLE)}
        value={value.field}
        onChange={(field) => onChange({ ...value, field })}
      />
    </FilterFields>
  );
}

function typesFor(op: string): FieldType[] {
  if (op === "distinct") return [...VISIBLE, "id"];
  return op === "min" || op === "max" ? [...NUMBERS, "time"] : [...NUMBERS, "boolean"];
}

/** A measure of that op, which keeps what it can of the one before. */
function measureOf(source: Source, op: string, { field, filters }: Partial<Measure> = {}): Measure {
  if (op === "count") return { op, filters };
  const options = fieldsOf(source, typesFor(op));
  const unsuited = source.fields.some(({ name }) => name === field && !options.includes(name));
  return {
    op,
    field: field && !unsuited ? field : (options[0] ?? ""),
    percentile: op === "percentile" ? 95 : undefined,
    filters,
  };
}

const PERCENTILES = ["50", "75", "90", "95", "99", "99.9"];

function MeasureFields({ source, value, onChange }: Editor<Measure>) {
  const [filter] = value.filters ?? [];
  return (
    <>
      <div class="pair">
        <Field label="Function">
          <Select
            value={value.op}
            options={Object.entries(OPS)}
            onChange={(op) => onChange(measureOf(source, op, value))}
          />
        </Field>
        {value.percentile !== undefined && (
          <Field label="Percentile">
            <Select
              value={String(value.percentile)}
              options={asOptions(PERCENTILES)}
              onChange={(chosen) => onChange({ ...value, percentile: Number(chosen) })}
            />
          </Field>
        )}
        {value.field !== undefined && (
          <FieldPicker
            source={source}
            options={fieldsOf(source, typesFor(value.op))}
            value={value.field}
            onChange={(field) => onChange({ ...value, field })}
          />
        )}
      </div>
      <Check
        checked={filter !== undefined}
        onChange={(some) => onChange({ ...value, filters: some ? [blankFilter(source)] : undefined })}
      >
        Only some rows
      </Check>
      {filter && (
        <Condition
          source={source}
          label="Where"
          value={filter}
          onChange={(changed) => onChange({ ...value, filters: [withUnset(changed)] })}
        />
      )}
    </>
  );
}
