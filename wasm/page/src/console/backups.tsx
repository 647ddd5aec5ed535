import { BackupTable } from "./backup-table.tsx";
import { Missing, Notice, ProblemNotice, remarksOf } from "./notice.tsx";
import type { Operations } from "./operations.tsx";
import type { Polled } from "./polling.ts";
import type { Listing, Status } from "./schema.ts";
import { ActionButton } from "./session.tsx";
import { StepButtons } from "./steps.tsx";

interface Props {
  isFlow: boolean;
  listing: Polled<Listing>;
  status: Status | undefined;
  operations: Operations;
  /** Why nothing can be restored now, if so. */
  locked: string | undefined;
}

export function Backups({ isFlow, listing, status, operations, locked }: Props) {
  const { backups = [], problems = [], warnings = [], steps } = listing.value ?? {};
  const table = { operations, locked, hasSource: !!status?.has_source };
  const untold = warnings.filter((warning) => !status?.warnings.includes(warning));
  return (
    <section class="panel" aria-label="Backups" tabIndex={-1}>
      <div class="panel-head">
        <h2>Backups</h2>
        <div class="row">
          <StepButtons steps={(isFlow ? ["backup", "verify", "adopt"] : ["verify"]).map((action) => ({ action }))} />
          {isFlow && <ActionButton onClick={operations.prune}>Prune</ActionButton>}
        </div>
      </div>
      <Missing of={listing} />
      {problems.map((problem) => (
        <ProblemNotice key={problem.message} problem={problem} />
      ))}
      {remarksOf({ warnings: untold, steps }).map((remark) => (
        <Notice key={remark.message} tone="warning" title={remark.message} steps={remark.steps} />
      ))}
      {listing.value && problems.length + backups.length === 0 && (
        <p class="blank">
          {isFlow
            ? "There are no backups yet."
            : "There are no standard backups yet. One is taken before every change."}
        </p>
      )}
      <BackupTable
        title="Automatic backups"
        about="taken on schedule or on request"
        copies={backups.filter((backup) => backup.kind !== "standard")}
        {...table}
      />
      <BackupTable
        title="Standard backups"
        about="taken before every change"
        copies={backups.filter((backup) => backup.kind === "standard")}
        {...table}
      />
    </section>
  );
}
