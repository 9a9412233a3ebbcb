import type { Finding } from "../api/types";
import { useGet } from "../api/useQuery";
import { Copyable } from "../components/Copyable";
import { Empty, Loaded } from "../components/Loaded";

/** What `griddle doctor --project` prints. */
export function Findings() {
  const diagnosis = useGet("GET /doctor");
  return (
    <section class="card tile" aria-label="Findings">
      <header>
        <h2>Findings</h2>
        <span class="muted">Last 7 days, by time wasted</span>
      </header>
      <Loaded load={diagnosis}>
        {({ findings, notes }) =>
          findings.length + notes.length === 0 ? (
            <Empty>Nothing to mend.</Empty>
          ) : (
            <ol class="findings">
              {findings.map((finding, i) => (
                <Item key={i} {...finding} />
              ))}
              {notes.map((note, i) => (
                <li key={`note ${i}`} class="problem">
                  {note}
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </section>
  );
}

function Item({ rule, table, query, evidence, fix }: Finding) {
  return (
    <li>
      <h3>
        {rule} <span class="muted">on {table}</span>
      </h3>
      {query && <p class="muted">{query}</p>}
      <p>{evidence}</p>
      <Copyable name="the fix" text={fix} />
    </li>
  );
}
