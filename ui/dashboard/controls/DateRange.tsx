import { useState } from "preact/hooks";
import type { Period } from "../api/types";
import { Field, Form, Input } from "../components/Form";
import { useProject } from "../state/project";
import { addDays, isDate, today } from "../text/time";

interface Props {
  from?: string;
  to?: string;
  onChoose(period: Period): void;
}

/** Asks for the first and the last day, and gives a window that ends after the last. */
export function DateRange({ from = "", to = "", onChoose }: Props) {
  const now = today(useProject().timezone);
  const [first, setFirst] = useState(isDate(from) ? from : addDays(now, -29));
  const [last, setLast] = useState(isDate(to) ? addDays(to, -1) : now);
  return (
    <Form action="Apply" onSubmit={() => onChoose({ from: first, to: addDays(last, 1) })}>
      <div class="pair">
        <Field label="First day">
          <Input type="date" name="first" required value={first} onInput={setFirst} />
        </Field>
        <Field label="Last day">
          <Input type="date" name="last" required min={first} max="2297-12-31" value={last} onInput={setLast} />
        </Field>
      </div>
    </Form>
  );
}
