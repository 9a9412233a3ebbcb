import { useState } from "preact/hooks";
import type { Asked } from "../api/useQuery";
import { milliseconds } from "../text/numbers";
import { heatOf } from "../text/tiers";
import { Why } from "./Why";

/** Says which tier answered and how fast, and on a click why. */
export function TierBadge({ subject, named, asked }: { subject: string; named?: boolean; asked: Asked }) {
  const [open, setOpen] = useState(false);
  const meta = asked.reply?.meta;
  // A tenant is not told how an answer was come by, as that depends on other tenants' rows.
  if (!meta || meta.tier === "auto") return null;
  const time = milliseconds(meta.elapsed_ms);
  return (
    <>
      <button
        type="button"
        class={`tier ${heatOf(meta.tier)}`}
        aria-label={`${subject}: answered by ${meta.tier} in ${time}. Show why`}
        onClick={() => setOpen(true)}
      >
        {named && `${subject}: `}
        {meta.tier} · {time}
      </button>
      {open && <Why subject={subject} question={asked} tier={meta.tier} meta={meta} onClose={() => setOpen(false)} />}
    </>
  );
}
