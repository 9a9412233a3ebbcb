export type Options = (readonly [value: string, label: string])[];

interface Props {
  /** Not needed inside a label. */
  name?: string;
  value: string;
  options: Options;
  class?: string;
  onChange(value: string): void;
}

/** A value that is not among the options, as from an edited link, is shown as itself. */
export function Select({ name, value, options, onChange, class: className }: Props) {
  const all: Options = options.some(([known]) => known === value) ? options : [[value, value], ...options];
  return (
    <select class={className} aria-label={name} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {all.map(([option, label]) => (
        <option key={option} value={option}>
          {label}
        </option>
      ))}
    </select>
  );
}

export const asOptions = (values: string[]): Options => values.map((value) => [value, value]);
