import type { Wish } from "./change-dialog.tsx";
import type { Operations } from "./operations.tsx";
import type { Change, Detail, PlanRequest, Step } from "./schema.ts";
import { membersOf, type Offer } from "./steps.tsx";

/** Why a change cannot be begun now, if so. */
export function changeObstacle(detail: Detail | undefined, action: PlanRequest["action"]): string | undefined {
  if (!detail) return "The state is not loaded.";
  if (detail.guard.state === "running" && !detail.can_stop) return "The connector is running.";
  if (detail.interrupted && action !== "undo" && action !== "restore")
    return "An interrupted change must be undone first.";
  return undefined;
}

function wishOf(action: PlanRequest["action"], step: Step, { entries }: Detail, log: Change[]): Wish {
  const { from, dry_run, stop, resume, ...members } = membersOf(step);
  const request: PlanRequest = { action, ...members, ...(from !== undefined && { upload: "" }) };
  if (action === "undo") request.change ??= log.find(({ undoable }) => undoable)?.id;
  if (action === "edit" && request.trim_history && entries.length === 1) request.position = entries[0]?.value ?? "";
  else if (action === "edit") request.to ??= "";
  const incomplete = Object.values(request).includes("") || (action === "edit" && entries.length > 1);
  return { request, ask: incomplete || action === "rename" || action === "seed" };
}

function showPart(operations: Operations, name: string): Offer {
  const take = () => {
    operations.close();
    // A dialog gives the focus back as it closes.
    requestAnimationFrame(() => {
      const part = document.querySelector<HTMLElement>(`[aria-label="${name}"]`);
      part?.scrollIntoView();
      part?.focus({ preventScroll: true });
    });
  };
  return { take, looks: true };
}

/** What a target's page does for each step that the daemon may suggest. */
export function offersOf(operations: Operations, detail: Detail | undefined, log: Change[]) {
  return (step: Step): Offer | undefined => {
    const { action } = step;
    const members = membersOf(step);
    if (action === "edit" && !members.to && !members.trim_history) return showPart(operations, "State");
    switch (action) {
      case "edit":
      case "restore":
      case "reset":
      case "rename":
      case "seed":
      case "compact":
      case "undo":
        return {
          take: () => detail && operations.change(wishOf(action, step, detail, log)),
          obstacle: changeObstacle(detail, action),
        };
      case "ack":
        return { take: operations.accept };
      case "adopt":
        return { take: () => operations.adopt(members) };
      case "backup":
        return { take: operations.backUp, obstacle: operations.underWay("backup") };
      case "verify":
        return { take: operations.verify, obstacle: operations.underWay("verify") };
      case "check":
        if (members.next) return { take: () => operations.listNext(Number(members.next)) };
        return members.print_query
          ? { take: operations.askDba }
          : { take: operations.askSource, obstacle: operations.underWay("check") };
      case "list":
      case "unpin":
        return showPart(operations, members.timeline ? "Timeline" : "Backups");
      case "log":
        return showPart(operations, "Audit log");
      case "show":
      case "status":
        return showPart(operations, "State");
      case "validate":
        return { take: () => location.assign("#/validator"), looks: true };
      default:
        return undefined;
    }
  };
}
