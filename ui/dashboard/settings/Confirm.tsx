import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../components/Dialog";
import { Form } from "../components/Form";

interface Props {
  verb: string;
  subject: string;
  consequence: string;
  onConfirm(): Promise<void>;
  children?: ComponentChildren;
}

/** A button for what cannot be undone, which asks first. */
export function Confirm({ verb, subject, consequence, onConfirm, children }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button type="button" class="button risky" aria-label={`${verb} ${subject}`} onClick={() => setAsking(true)}>
        {verb}
      </button>
      {asking && (
        <Dialog title={`${verb} “${subject}”?`} onClose={() => setAsking(false)}>
          <Form action={verb} dangerous onSubmit={() => onConfirm().then(() => setAsking(false))}>
            <p>{consequence}</p>
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}
