import type { Progress } from "../api/types";
import { useProject } from "../state/project";
import { count, percent } from "../text/numbers";
import { date, inZone } from "../text/time";

/** How far the compact tier has been built. */
export function Compaction({ events, compacted, from, threshold, disabled }: Progress) {
  const { timezone } = useProject();
  return (
    <section class="card tile" aria-label="Compact rows">
      <header>
        <h2>Compact rows</h2>
        <span class="muted">They make a first click quick</span>
      </header>
      <div class="compaction">
        {disabled ? (
          <p>The compact tier is switched off for this project or server.</p>
        ) : compacted === 0 && events < threshold ? (
          <p>They are built once the project has {count(threshold)} events. Until then a scan is as quick.</p>
        ) : (
          <>
            <progress max={events} value={compacted} aria-label="Events that have compact rows" />
            <p>
              <b>{percent(compacted / events)}</b> of {count(events)} events
              {from && `, back to ${date(inZone(from, timezone))}`}. The newest days are built first. Events that have
              none yet are scanned, so every answer is complete.
            </p>
          </>
        )}
      </div>
    </section>
  );
}
