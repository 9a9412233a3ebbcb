import { type Options, Select } from "./Select";

interface Props {
  name: string;
  value: string;
  options: Options;
  /** How many get a button. The rest go in a menu. */
  shown?: number;
  onChange(value: string): void;
}

export function Tabs({ name, value, options, shown = options.length, onChange }: Props) {
  const rest = options.slice(shown);
  const inRest = rest.some(([option]) => option === value);
  return (
    <fieldset class="tabs" aria-label={name}>
      {options.slice(0, shown).map(([option, label]) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {label}
        </button>
      ))}
      {rest.length > 0 && (
        <Select
          name={`More: ${name}`}
          class={inRest ? "plain chosen" : "plain"}
          value={inRest ? value : ""}
          options={inRest ? rest : [["", "More"], ...rest]}
          onChange={onChange}
        />
      )}
    </fieldset>
  );
}
