import type { ComponentChildren } from "preact";
import { type Load, retryFailed } from "../api/useLoad";

/** Shows a placeholder, the error, or what `children` makes of the reply. */
export function Loaded<Reply>({ load, children }: { load: Load<Reply>; children(reply: Reply): ComponentChildren }) {
  if (load.reply) return <>{children(load.reply)}</>;
  if (!load.error) return <div class="skeleton" role="progressbar" aria-label="Loading" />;
  return (
    <div class="notice" role="alert">
      <p class="problem">{load.error}</p>
      <button type="button" class="button" onClick={retryFailed}>
        Try again
      </button>
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="notice">{children}</div>;
}
