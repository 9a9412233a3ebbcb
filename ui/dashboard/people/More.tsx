import type { Pages } from "../api/usePages";

export function More({ pages: { more, busy, moreError }, what }: { pages: Pages<unknown>; what: string }) {
  if (!more) return null;
  return (
    <div class="row more">
      <button type="button" class="button" aria-disabled={busy} onClick={more}>
        More {what}
      </button>
      {moreError && (
        <p class="problem" role="alert">
          {moreError}
        </p>
      )}
    </div>
  );
}
