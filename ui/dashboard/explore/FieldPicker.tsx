import type { FieldType, Source } from "../api/types";
import { Field, Input } from "../components/Form";
import { asOptions, type Options, Select } from "../components/Select";

export const NUMBERS: FieldType[] = ["integer", "float"];
export const VISIBLE: FieldType[] = ["string", "boolean", "time", ...NUMBERS];

/** The names of a source's fields of those types. The rows' own time is the range picker's and the intervals'. */
export const fieldsOf = ({ fields, time }: Source, types: FieldType[]) =>
  fields.filter(({ name, type }) => types.includes(type) && name !== time).map(({ name }) => name);

interface Props {
  source: Source;
  label?: string;
  options: string[];
  value: string;
  onChange(field: string): void;
}

/** A menu of fields, and a box for the name of one that cannot be listed. */
export function FieldPicker({ source: { patterns }, label = "Field", options, value, onChange }: Props) {
  const typed = patterns !== undefined && !options.includes(value);
  const other: Options = patterns ? [["", "Another…"]] : [];
  return (
    <>
      <Field label={label}>
        <Select value={typed ? "" : value} options={[...asOptions(options), ...other]} onChange={onChange} />
      </Field>
      {typed && (
        <Field label="Name">
          <Input required placeholder={patterns.join(" or ")} value={value} onInput={onChange} />
        </Field>
      )}
    </>
  );
}
