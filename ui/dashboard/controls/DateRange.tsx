import { useState } from "preact/hooks";
import type { Period } from "../api/types";
import { Field, Form, Input } from "../components/Form";
import { addDays, isDate } from "../text/time";

interface Props extends Partial<Period> {
  onChoose(period: Period): void;
}

/** Asks for the first and the last day, and gives a window that ends after the last. */
export function DateRange({ from = "", to = "", onChoose }: Props) {
  // A field follows the window until it is typed in.
  const [first = isDate(from) ? from : "", setFirst] = useState<string>();
  const [last = isDate(to) ? addDays(to, -1) : "", setLast] = useState<string>();
  return (
    <Form action="Apply" onSubmit={() => onChoose({ from: first, to: addDays(last, 1) })}>
      <div class="pair">
        <Field label="First day">
          <Input type="date" name="first" required min="1900-01-01" value={first} onInput={setFirst} />
        </Field>
        <Field label="Last day">
          <Input type="date" name="last" required min={first} max="2297-12-31" value={last} onInput={setLast} />
        </Field>
      </div>
    </Form>
  );
}
