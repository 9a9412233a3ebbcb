import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { Filter } from "../api/types";
import { Field, Input } from "../components/Form";
import { Icon, IconButton } from "../components/Icon";
import { asOptions, type Options, Select } from "../components/Select";
import { useSharedProperties } from "../state/session";
import { OPERATORS, PROPERTY } from "../text/fields";

interface Props {
  filter: Filter;
  fields?: Record<string, string>;
  /** Picks the field, in place of a menu of `fields` and custom properties. */
  children?: ComponentChildren;
  /** Values as the screen shows them. */
  suggestions?: string[];
  onChange(filter: Filter): void;
}

function mostValues(op: string) {
  if (op === "is_set" || op === "not_set") return 0;
  return /^[gl]te?$/.test(op) ? 1 : Number.POSITIVE_INFINITY;
}

/** The inputs of one filter. */
export function FilterFields({ filter, fields = {}, suggestions = [], onChange, children }: Props) {
  const { field, op, values = [] } = filter;
  const list = useId();
  const isProperty = field.startsWith(PROPERTY);
  const shared = useSharedProperties();
  const custom: Options = shared?.length === 0 ? [] : [[PROPERTY, "Custom property"]];
  const fieldFor = (chosen: string) => (chosen === PROPERTY ? PROPERTY + (shared?.[0] ?? "") : chosen);
  const setProperty = (name: string) => onChange({ ...filter, field: PROPERTY + name });
  const valuesFor = (operator: string, given: string[]) => (given.length ? given : [""]).slice(0, mostValues(operator));
  const setValues = (changed: string[]) => onChange({ field, op, values: changed });

  return (
    <>
      <div class="pair">
        {children ?? (
          <>
            <Field label="Field">
              <Select
                value={isProperty ? PROPERTY : field}
                options={[...Object.entries(fields), ...custom]}
                onChange={(chosen) => onChange({ field: fieldFor(chosen), op, values: valuesFor(op, []) })}
              />
            </Field>
            {isProperty && (
              <Field label="Property">
                {shared ? (
                  <Select value={field.slice(PROPERTY.length)} options={asOptions(shared)} onChange={setProperty} />
                ) : (
                  <Input name="property" required value={field.slice(PROPERTY.length)} onInput={setProperty} />
                )}
              </Field>
            )}
          </>
        )}
        <Field label="Condition">
          <Select
            value={op}
            options={Object.entries(OPERATORS)}
            onChange={(chosen) => onChange({ field, op: chosen, values: valuesFor(chosen, values) })}
          />
        </Field>
      </div>
      {values.map((value, i) => (
        <div class="row" key={i}>
          <Input
            name="value"
            aria-label={i ? `Value ${i + 1}` : "Value"}
            placeholder={op.endsWith("matches") ? "A regular expression (RE2)" : "Value"}
            list={list}
            required={op !== "is" && op !== "is_not"}
            value={value}
            onInput={(typed) => setValues(values.with(i, typed))}
          />
          {i > 0 && (
            <IconButton
              icon="close"
              label={`Remove value ${i + 1}`}
              onClick={() => setValues(values.toSpliced(i, 1))}
            />
          )}
          {i === 0 && mostValues(op) > 1 && (
            <button
              type="button"
              class="button"
              aria-label="Or another value"
              onClick={() => setValues([...values, ""])}
            >
              <Icon name="plus" /> or
            </button>
          )}
        </div>
      ))}
      <datalist id={list}>
        {suggestions.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </>
  );
}
