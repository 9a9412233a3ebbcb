import { useLayoutEffect, useState } from "preact/hooks";
import { Input } from "../components/Form";
import { navigate, useParams } from "../state/url";

/** A text that goes into the address on Enter, or when the field is left. */
export function ParamInput({ param, name, placeholder }: { param: string; name: string; placeholder: string }) {
  const current = useParams().get(param) ?? "";
  const [typed, setTyped] = useState(current);
  useLayoutEffect(() => setTyped(current), [current]);
  const apply = (event: Event) => {
    event.preventDefault();
    if (typed.trim() !== current) navigate({ [param]: typed.trim() });
  };
  return (
    <form class="param" onSubmit={apply} onChange={apply}>
      <Input aria-label={name} placeholder={placeholder} value={typed} onInput={setTyped} />
    </form>
  );
}
