import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { download } from "../download.ts";
import { count } from "../format.ts";
import { problemOf } from "./api.ts";
import { CheckDialog, PinDialog, PruneDialog } from "./backup-dialogs.tsx";
import { AcceptDialog, AdoptDialog } from "./break-dialogs.tsx";
import { ChangeDialog, type Made, type Wish } from "./change-dialog.tsx";
import { remarksOf } from "./notice.tsx";
import { type Outcome, outcomeOfChange, useOutcome } from "./outcome.tsx";
import type { AdoptRequest, Backup, Check, Detail } from "./schema.ts";
import { useSession } from "./session.tsx";
import { DbaDialog, NextDialog } from "./source-dialogs.tsx";
import type { Target } from "./target.ts";
import type { TargetData } from "./target-data.ts";

/** What every dialog of a target is given. */
export interface DialogProps {
  target: Target;
  onDone: (outcome: Outcome) => Promise<void>;
  onClose: () => void;
}

export type Operations = ReturnType<typeof useOperations>;

/** All that can be done to a target. It has at most one dialog and one outcome. */
export function useOperations(target: Target, data: TargetData) {
  const { api } = useSession();
  const [outcome, setOutcome] = useOutcome(data.facts);
  const [opened, setOpened] = useState<{ key: number; render: (data: TargetData, detail: Detail) => ComponentChild }>();
  const [pending, setPending] = useState<string[]>([]);
  const [check, setCheck] = useState<Check>();

  const onClose = () => setOpened(undefined);
  // A dialog stays until the new state is in, so the old one is never shown as the result.
  const onDone = async (ended: Outcome) => {
    await data.refresh();
    onClose();
    setOutcome(ended);
  };
  const props: DialogProps = { target, onDone, onClose };
  const open = (render: NonNullable<typeof opened>["render"]) =>
    setOpened((last) => ({ key: (last?.key ?? 0) + 1, render }));

  /** For work that needs no dialog. */
  const attempt = async (name: string, failure: string, work: () => Promise<Outcome | undefined>) => {
    setOutcome(undefined);
    setPending((names) => [...names, name]);
    const ended = await work().catch(
      (error: unknown): Outcome => ({
        title: failure,
        about: ["backups", "problems"],
        error: problemOf(error),
        failed: true,
      }),
    );
    await data.refresh();
    setPending((names) => names.filter((other) => other !== name));
    setOutcome(ended);
  };

  const detail = data.state.value;
  return {
    outcome,
    dismiss: () => setOutcome(undefined),
    dialog: opened && detail && <div key={opened.key}>{opened.render(data, detail)}</div>,
    close: onClose,
    /** Why work of this name cannot be begun again yet, if so. */
    underWay: (name: string) => (pending.includes(name) ? "It is under way." : undefined),
    /** The source's last answer to this tab. */
    check,

    change(wish: Wish) {
      const onMade = async (made: Made) => {
        await onDone(outcomeOfChange(made));
        wish.onMade?.();
      };
      open(({ log, refresh }, now) => (
        <ChangeDialog
          target={target}
          wish={wish}
          detail={now}
          log={log.value ?? []}
          refresh={refresh}
          onMade={onMade}
          onClose={onClose}
        />
      ));
    },
    accept() {
      // What was shown as the dialog opened is what is accepted.
      const status = data.status.value;
      if (status) open(() => <AcceptDialog {...props} status={status} />);
    },
    adopt: (request: AdoptRequest) => open(() => <AdoptDialog {...props} request={request} />),
    pin: (backup: Backup) => open(() => <PinDialog {...props} backup={backup} />),
    prune: () => open(() => <PruneDialog {...props} />),
    checkBackup: (backup: Backup) => open(() => <CheckDialog {...props} backup={backup} />),
    listNext: (count: number) => open((_, { entries }) => <NextDialog {...props} entries={entries} count={count} />),
    askDba: () => open((_, { entries }) => <DbaDialog {...props} entries={entries} />),

    askSource: () =>
      attempt("check", "The source was not asked", async () => {
        setCheck(await api.check(target, {}));
        return undefined;
      }),
    download: (backup: Backup) =>
      attempt(backup.location, `${backup.name} was not downloaded`, async () => {
        download(await api.download(target, backup), backup.name);
        return undefined;
      }),
    backUp: () =>
      attempt("backup", "No backup was taken", async () => {
        const { unchanged, name, error, ...result } = await api.backUp(target, {});
        const title = unchanged ? `Nothing has changed since ${name}` : `Backed up as ${name}`;
        return {
          title,
          about: ["backups", "changes", "problems"],
          warnings: remarksOf({ ...result, steps: data.status.value?.steps }),
          error,
        };
      }),
    verify: () =>
      attempt("verify", "The backups were not verified", async () => {
        const { backups, error } = await api.verify(target, {});
        const intact = backups.filter(({ valid, as_found }) => valid || as_found).length;
        return {
          title: `${intact} of ${count(backups.length, "copy", "copies")} read in full and intact`,
          about: ["backups"],
          error,
        };
      }),
  };
}
