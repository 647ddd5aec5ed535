import { useEffect, useState } from "preact/hooks";
import { formatSize } from "../format.ts";
import type { Entry } from "../report.ts";
import { ApiError } from "./api.ts";
import { useLoaded } from "./attempt.ts";
import { ChoiceField, TextField, Tick } from "./fields.tsx";
import { ProblemNotice } from "./notice.tsx";
import type { PlanRequest } from "./schema.ts";
import { useSession } from "./session.tsx";
import { labels } from "./steps.tsx";

type Member = keyof PlanRequest;

/** What a person may set for each action. A new action in the API fails the type check until it is here. */
const membersOfAction: Record<PlanRequest["action"], Member[]> = {
  edit: ["to", "entry", "trim_history", "rebase_history"],
  restore: ["at", "upload", "entry", "connector_name", "trim_history", "foreign"],
  reset: ["entry", "history_only"],
  rename: ["connector_name", "topic_prefix", "envelope", "entry", "keep"],
  seed: ["connector", "connector_name", "topic_prefix", "database", "envelope", "position", "to"],
  compact: [],
  undo: [],
};

/** These say where an edit or a restore leads. A request has one, and the form asks for no other. */
const ways: Member[] = ["to", "at", "upload"];

export function formMembers(request: PlanRequest): Member[] {
  const unasked = (member: Member) =>
    request.action !== "seed" &&
    ((ways.includes(member) && !(member in request)) || (member === "entry" && "position" in request));
  return membersOfAction[request.action].filter((member) => !unasked(member));
}

/** The request as it is sent: with no blank member, and with a time of no zone in UTC, as the page shows all. */
export function cleaned(request: PlanRequest): PlanRequest {
  const given = Object.entries(request).flatMap(([member, value]) => {
    const text = typeof value === "string" && member !== "position" && member !== "was" ? value.trim() : value;
    const zoneless = (member === "at" || member === "to") && /^\d{4}-\d\d-\d\d[ T][\d:.]+$/.test(`${text}`);
    return text ? [[member, zoneless ? `${text} UTC` : text]] : [];
  });
  return { ...Object.fromEntries(given), action: request.action };
}

export function formObstacle(request: PlanRequest): string | undefined {
  const blank = request.action !== "seed" && ways.some((member) => member in request && !cleaned(request)[member]);
  return blank ? ("upload" in request ? "Choose a file." : "Fill in the first field.") : undefined;
}

/** How a request names an entry. Its number can shift, so that is only for a key that cannot travel as text. */
export const selectorOf = (entry: Entry, number: number): string =>
  entry.key && !entry.key_base64 ? entry.key : String(number);

const aTime = "a time in UTC, such as 2026-12-25 02:40 or 90m ago";
export const trimHint = "Drops the records after this position. The connector records that DDL again as it replays.";

interface Props {
  request: PlanRequest;
  entries: Entry[];
  onChange: (change: Partial<PlanRequest>) => void;
}

export function ChangeForm({ request, entries, onChange }: Props) {
  const { action } = request;
  const members = formMembers(request);
  const text = (member: Member, label: string, hint?: string, examples?: string[]) => (
    <TextField
      label={label}
      hint={hint}
      examples={examples}
      first={member === members[0]}
      value={`${request[member] ?? ""}`}
      onChange={(value) => onChange({ [member]: value })}
    />
  );
  const choice = (member: Member, label: string, choices: [string, string][]) => (
    <ChoiceField
      label={label}
      choices={choices}
      value={`${request[member] ?? ""}`}
      onChange={(value) => onChange({ [member]: value })}
    />
  );
  const tick = (member: Member, label: string, hint: string) => (
    <Tick label={label} hint={hint} value={!!request[member]} onChange={(value) => onChange({ [member]: value })} />
  );
  const unchanged = action === "rename" ? " Leave it blank to keep it." : "";
  const entryChoices = entries.map((entry, i): [string, string] => [
    selectorOf(entry, i + 1),
    `${i + 1}: ${entry.key}`,
  ]);

  const fields: Partial<Record<Member, () => preact.ComponentChild>> = {
    to: () =>
      action === "seed"
        ? choice("to", labels[" to"], [
            ["", "The position above"],
            ["latest", "The source's latest"],
            ["earliest", "The source's earliest"],
          ])
        : text("to", labels[" to"], `earliest or latest in the source; next, to skip one transaction; or ${aTime}.`, [
            "earliest",
            "latest",
            "next",
          ]),
    at: () => text("at", "Time", `The newest state at or before ${aTime}.`),
    upload: () => <UploadField uploaded={!!request.upload} onUpload={(upload) => onChange({ upload })} />,
    entry: () =>
      action === "restore"
        ? text(
            "entry",
            labels[" entry"],
            "A connector's name, or an entry's number in the backup. Leave it blank for all.",
            entryChoices.map(([key]) => key),
          )
        : (entries.length > 1 || request.entry) &&
          choice("entry", labels[" entry"], [["", action === "reset" ? "All" : "Choose one"], ...entryChoices]),
    connector: () => text("connector", labels[" connector"], "Such as mysql, postgres or sqlserver."),
    connector_name: () =>
      text(
        "connector_name",
        labels[" connector_name"],
        action === "restore"
          ? "Only to rebuild the keys for another name."
          : `For Debezium Server, its sink type.${unchanged}`,
      ),
    topic_prefix: () => text("topic_prefix", labels[" topic_prefix"], `The connector's topic.prefix.${unchanged}`),
    database: () => text("database", "Database", "Only for SQL Server."),
    position: () => text("position", labels[" position"], "As JSON, or as the database prints it."),
    envelope: () =>
      choice("envelope", labels[" envelope"], [
        ["", action === "rename" ? "As it is" : "The usual one"],
        ["bare", "Bare"],
        ["wrapped", "Wrapped, as Debezium's engine 1.x has it"],
      ]),
    keep: () =>
      choice("keep", labels[" keep"], [
        ["", "Refuse if both keys have one"],
        ["old", "That of the old key"],
        ["new", "That of the new key"],
      ]),
    trim_history: () => tick("trim_history", labels[" trim_history"], trimHint),
    rebase_history: () =>
      tick(
        "rebase_history",
        labels[" rebase_history"],
        "Makes the history that applied at the old position apply at the new one, as after a failover.",
      ),
    history_only: () =>
      tick("history_only", labels[" history_only"], "Keeps the position, for a start with snapshot.mode=recovery."),
    foreign: () =>
      tick("foreign", labels[" foreign"], "For a backup of another chain, or a file whose keys are not this flow's."),
  };
  return (
    <>
      {members.map((member) => (
        <div key={member}>{fields[member]?.()}</div>
      ))}
    </>
  );
}

function UploadField({ uploaded, onUpload }: { uploaded: boolean; onUpload: (id: string) => void }) {
  const { api, caller } = useSession();
  const limit = caller?.max_upload ?? 0;
  const [chosen, setChosen] = useState<{ file: File; sending: AbortController }>();
  const [progress, setProgress] = useState(0);
  useEffect(() => () => chosen?.sending.abort(), [chosen]);
  const { value: done, problem } = useLoaded(async () => {
    if (!chosen) return false;
    if (chosen.file.size > limit) {
      const message = `${chosen.file.name} has ${formatSize(chosen.file.size)}, and the limit is ${formatSize(limit)}`;
      throw new ApiError({
        code: "too-large",
        message,
        next: "copy it to the daemon's host, and restore it from there",
      });
    }
    onUpload((await api.upload(chosen.file, setProgress, chosen.sending.signal)).id);
    return true;
  }, chosen);
  return (
    <div class="stack">
      <label class="field">
        File
        <input
          type="file"
          data-start
          onChange={({ currentTarget: { files } }) => {
            onUpload("");
            setProgress(0);
            setChosen(files?.[0] && { file: files[0], sending: new AbortController() });
          }}
        />
        <small>
          {uploaded && !chosen && "The file that you have sent stays, unless you choose another. "}A backup, an offset
          file or a dump of Connect's offsets topic, of up to {formatSize(limit)}.
        </small>
      </label>
      {chosen && !done && !problem && <progress aria-label="Upload" value={progress} />}
      <ProblemNotice problem={problem} />
    </div>
  );
}
