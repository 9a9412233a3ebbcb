import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useParams } from "../state/url";

interface Props {
  /** The accessible name, which says what the button is for as well as what it shows. */
  name: string;
  face: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

/** A button with a panel under it, which closes once a choice in it has changed the address. */
export function Popover({ name, face, class: className = "", children }: Props) {
  const [open, setOpen] = useState(false);
  const whole = useRef<HTMLDivElement>(null);
  const button = useRef<HTMLButtonElement>(null);

  const close = () => {
    if (whole.current?.contains(document.activeElement)) button.current?.focus();
    setOpen(false);
  };
  useLayoutEffect(close, [useParams()]);
  useLayoutEffect(() => {
    if (!open) return;
    const closed = new AbortController();
    const closeIfOutside = (event: Event) => whole.current?.contains(event.target as Node) || setOpen(false);
    addEventListener("pointerdown", closeIfOutside, closed);
    addEventListener("focusin", closeIfOutside, closed);
    addEventListener("keydown", (event) => event.key === "Escape" && close(), closed);
    return () => closed.abort();
  }, [open]);

  return (
    <div class={`popover ${className}`} ref={whole}>
      <button
        type="button"
        class="button"
        ref={button}
        aria-label={name}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {face}
      </button>
      {open && <div class="panel">{children}</div>}
    </div>
  );
}
