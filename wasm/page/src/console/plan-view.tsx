import { MoveView } from "../components/index.ts";
import { StoredText } from "../components/stored-text.tsx";
import { formatSize, visible } from "../format.ts";
import type { Entry } from "../report.ts";
import { Badge, RemarkLine, type Tone } from "./notice.tsx";
import type { EntryChange, FileChange, Plan, Remark } from "./schema.ts";
import { TransactionView } from "./source-dialogs.tsx";

const effectTones: Record<EntryChange["effect"], Tone> = {
  keep: "plain",
  create: "ok",
  replace: "info",
  remove: "error",
  rename: "info",
};

export function PlanView({ plan }: { plan: Plan }) {
  const changed = plan.entries.filter((entry) => entry.effect !== "keep");
  const kept = plan.entries.length - changed.length;
  return (
    <>
      {changed.map((entry) => (
        <EntryPlan key={entry.key} change={entry} />
      ))}
      {kept > 0 && <p class="muted">{kept === 1 ? "1 entry stays as it is." : `${kept} entries stay as they are.`}</p>}
      {plan.skips && (
        <section aria-label="Skipped transaction">
          <h3>The transaction that is skipped</h3>
          <TransactionView transaction={plan.skips} />
        </section>
      )}
      <section aria-label="Files">
        <h3>Files</h3>
        <ul class="plan-files">
          {plan.files.map((file) => (
            <li key={file.path}>
              <Badge tone={effectTones[file.effect]}>{file.effect}</Badge>
              <span>{file.role}</span>
              <code>{visible(file.path)}</code>
              <span class="muted">{sizes(file)}</span>
            </li>
          ))}
        </ul>
      </section>
      {plan.notes.map((note) => (
        <RemarkLine key={note.message} remark={note} lead="Note:" class="plan-note" />
      ))}
    </>
  );
}

export function Warnings({ remarks }: { remarks: Remark[] }) {
  return remarks.length === 0 ? null : (
    <ul class="notice warning plan-warnings" aria-label="Warnings">
      {remarks.map((remark) => (
        <li key={remark.message}>
          <RemarkLine remark={remark} lead={`Warning (${remark.code}):`} />
        </li>
      ))}
    </ul>
  );
}

function sizes({ effect, size_before, size_after }: FileChange): string {
  if (effect === "replace") {
    return `${formatSize(size_before)} → ${formatSize(size_after)}`;
  }
  return formatSize(effect === "create" ? size_after : size_before);
}

const describe = (entry: Entry | null) => visible(entry?.summary ?? "no entry");

function EntryPlan({ change }: { change: EntryChange }) {
  const unlisted = change.ddl_count - change.ddl.length;
  return (
    <section class="plan-entry stack" aria-label={`Entry ${change.key}`}>
      <p>
        <Badge tone={effectTones[change.effect]}>{change.effect}</Badge> <StoredText text={change.key} />
      </p>
      {change.effect === "rename" && (
        <p>
          Its key until now: <StoredText text={change.before?.key ?? ""} />
        </p>
      )}
      <dl class="before-after">
        <div>
          <dt>Now</dt>
          <dd>{describe(change.before)}</dd>
        </div>
        <div>
          <dt>After</dt>
          <dd>{describe(change.after)}</dd>
        </div>
      </dl>
      {change.replaced && <p class="warning-text">It replaces the new key's {describe(change.replaced)}</p>}
      {change.move && <MoveView move={change.move} caveat={change.caveat} />}
      {change.ddl_count > 0 && (
        <div>
          <h3>DDL recorded in between: {change.ddl_count}</h3>
          <ul class="plan-ddl">
            {change.ddl.map(({ position, statement }) => (
              <li key={position + statement}>
                <code class="muted">{position}</code> <code>{visible(statement)}</code>
              </li>
            ))}
            {unlisted > 0 && <li class="muted">and {unlisted} more</li>}
          </ul>
        </div>
      )}
    </section>
  );
}
