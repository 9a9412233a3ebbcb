import type { Question } from "../api/batch";
import type { Meta, Period, Tier } from "../api/types";
import { useQuery } from "../api/useQuery";
import { useProject } from "../state/project";
import { bytes, exact, milliseconds } from "../text/numbers";
import { heatOf, reasonInWords, TIERS } from "../text/tiers";
import { periodLabel } from "../text/time";
import { Copyable } from "./Copyable";
import { Dialog } from "./Dialog";
import { Loaded } from "./Loaded";

interface Props {
  subject: string;
  question: Question;
  tier: Tier;
  meta: Meta;
  onClose(): void;
}

export function Why({ subject, question, tier, meta, onClose }: Props) {
  const counted = question.route === "POST /query" ? "Distinct counts and percentiles" : "Visitors";
  const facts = {
    Time: milliseconds(meta.elapsed_ms),
    "Rows read": exact(meta.rows_read),
    "Data read": bytes(meta.bytes_read),
    ...(meta.uniques && { [counted]: meta.uniques === "exact" ? "Exact" : "Estimated" }),
  };
  return (
    <Dialog title={`${subject}: how it was answered`} size="medium" onClose={onClose}>
      <dl class="facts">
        {Object.entries(facts).map(([name, fact]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </div>
        ))}
      </dl>
      <ol class="ladder">
        {meta.skipped.map(({ tier, reason }) => (
          <li key={tier}>
            <span class="tier">{tier}</span>
            <span class="muted">{reasonInWords(reason)}</span>
          </li>
        ))}
        <li class="served">
          <span class={`tier ${heatOf(tier)}`}>{tier}</span>
          <span>{TIERS[tier]}</span>
        </li>
      </ol>
      {useProject().canExplain && <Plan question={question} />}
    </Dialog>
  );
}

/** Runs neighbours of one tier together, as a month of buckets would fill the screen. */
function joined(segments: Meta["segments"] = []) {
  const runs: (Period & { tier: string; pieces: number })[] = [];
  for (const segment of segments) {
    const last = runs.at(-1);
    if (last?.tier === segment.tier && last.to === segment.from) {
      last.to = segment.to;
      last.pieces++;
    } else runs.push({ ...segment, pieces: 1 });
  }
  return runs;
}

function Plan({ question }: { question: Question }) {
  // An answer from the cache runs no SQL, so it has none to show.
  const explained = useQuery(question.route, { ...question.query, explain: true, cache: false });
  return (
    <div class="plan">
      <Loaded load={explained}>
        {({ meta }) => (
          <>
            <h3>Asked again, past the cache</h3>
            <p class="muted">
              {meta.tier} read {exact(meta.rows_read)} rows in {milliseconds(meta.elapsed_ms)}.
            </p>
            <ul class="ladder" aria-label="Segments">
              {joined(meta.segments).map(({ tier, from, to, pieces }, i) => (
                <li key={i}>
                  <span class={`tier ${heatOf(tier)}`}>{tier}</span>
                  <span>
                    {periodLabel(from, to)} {pieces > 1 && <span class="muted">in {pieces} segments</span>}
                  </span>
                </li>
              ))}
            </ul>
            {meta.sql?.map(({ tag, text, params }, i) => (
              <details key={i}>
                <summary>SQL of {tag}</summary>
                <Copyable name="the SQL" text={text} />
                <Copyable name="its parameters" text={JSON.stringify(params, null, 1)} />
              </details>
            ))}
          </>
        )}
      </Loaded>
    </div>
  );
}
