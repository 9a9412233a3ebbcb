import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "../components/Dialog";
import { Form } from "../components/Form";

interface Props {
  verb: string;
  subject: string;
  /** What kind of thing the subject is, where its name does not tell it from others. */
  noun?: string;
  consequence: string;
  onAsk?(): void;
  onConfirm(): Promise<void>;
  children?: ComponentChildren;
}

/** A button for what cannot be undone, which asks first. */
export function Confirm({ verb, subject, noun, consequence, onAsk, onConfirm, children }: Props) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const ask = () => {
    setAsking(true);
    onAsk?.();
  };
  return (
    <>
      <button
        type="button"
        class="button risky"
        aria-label={`${verb} ${subject}${noun ? `, ${noun}` : ""}`}
        onClick={ask}
      >
        {verb}
      </button>
      {asking && (
        <Dialog title={`${verb} ${noun ? `the ${noun} ` : ""}“${subject}”?`} onClose={close}>
          <Form action={verb} dangerous onSubmit={() => onConfirm().then(close)} onCancel={close}>
            <p>{consequence}</p>
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}
