import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { tokensOf } from "../../../model/usage.ts";
import { cost, duration, shortCount, tokens } from "../../../views/quantities.ts";
import type { RunView } from "../../../views/views.ts";
import { Meter, statusOfRun, toneOf } from "../ui/status.tsx";
import { useNow } from "../ui/time.tsx";

export function Totals({ run }: { run: RunView }): VNode {
  const { progress, usage, limits } = run;
  useNow(1000);
  const receivedAt = useMemo(() => performance.now(), [run]);
  const elapsedMs = run.elapsedMs + (run.status === "running" ? performance.now() - receivedAt : 0);
  return (
    <dl class="card facts">
      <div>
        <dt>Tasks done</dt>
        <dd>
          <p>
            <b>{progress.done}</b> <span class="muted">of {progress.total}</span>
          </p>
          <Meter part={progress.done} whole={progress.total} tone={toneOf(statusOfRun(run))} />
        </dd>
      </div>
      <Spent
        name="Cost"
        shown={cost(usage)}
        used={usage.usd ?? 0}
        limit={limits.budget}
        word={(usd) => `$${usd.toFixed(2)}`}
      />
      <Spent
        name="Tokens"
        shown={tokens(usage)}
        used={tokensOf(usage)}
        limit={limits.maxTokens}
        word={shortCount}
      />
      <Spent
        name="Time"
        shown={duration(elapsedMs)}
        used={elapsedMs}
        limit={limits.timeoutMs}
        word={duration}
      />
    </dl>
  );
}

interface SpentProps {
  name: string;
  shown: string;
  used: number;
  limit: number | null;
  word: (limit: number) => string;
}

function Spent({ name, shown, used, limit, word }: SpentProps): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <p>
          {shown ? <b>{shown}</b> : <span class="muted">No price is known</span>}{" "}
          <span class="muted">{limit === null ? "" : `of ${word(limit)}`}</span>
        </p>
        {limit !== null && (
          <Meter part={used} whole={limit} tone={used >= 0.9 * limit ? "warn" : "accent"} />
        )}
      </dd>
    </div>
  );
}
