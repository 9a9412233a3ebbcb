import { useId } from "preact/hooks";
import { Input } from "../components/Form";
import { ZONES } from "../text/zones";

interface Props {
  value: string;
  /** Without one, a zone is required. */
  placeholder?: string;
  onInput(typed: string): void;
}

/** Suggests zones as one is typed. A form passes the text through zoneNamed. */
export function ZoneInput(props: Props) {
  const list = useId();
  return (
    <>
      <Input name="timezone" aria-label="Time zone" list={list} required={!props.placeholder} {...props} />
      <datalist id={list}>
        {ZONES.map((zone) => (
          <option key={zone} value={zone} label={zone.includes("_") ? zone.replaceAll("_", " ") : undefined} />
        ))}
      </datalist>
    </>
  );
}
