import type { ComponentChild } from "preact";
import { count, visible } from "../format.ts";
import type { Entry, Kind, Report } from "../report.ts";
import { EntryView } from "./entry-view.tsx";
import { FindingList } from "./finding-list.tsx";
import { ManifestView } from "./manifest-view.tsx";
import { Paged } from "./paged.tsx";

const kinds: Record<Kind, string> = {
  offset: "Offset file",
  history: "Schema history",
  backup: "Backup",
  json: "JSON",
  dump: "Dump of the offsets topic",
  unknown: "Not recognised",
};

function tally({ kind, valid, entries, records, findings }: Report): string {
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const warnings = findings.length - errors;
  const parts = [
    kind !== "history" && (valid || entries.length > 0) && count(entries.length, "entry", "entries"),
    records !== undefined && count(records, kind === "backup" ? "history record" : "record"),
    errors > 0 && count(errors, "error"),
    warnings > 0 && count(warnings, "warning"),
  ];
  return parts.filter(Boolean).join(" · ");
}

interface Props {
  report: Report;
  /** Replaces the read-only view of each entry. */
  renderEntry?: (entry: Entry, index: number) => ComponentChild;
}

function plainEntry(entry: Entry, index: number) {
  return <EntryView key={index} entry={entry} number={index + 1} />;
}

/** A file's verdict, findings and contents. The caller shows its name. */
export function ReportView({ report, renderEntry = plainEntry }: Props) {
  const failed = report.findings.some(({ code }) => code === "encrypted") ? "Encrypted" : "Invalid";
  return (
    <div class="report stack">
      <p class="row verdict" role="status">
        <span class={report.valid ? "badge ok" : "badge error"}>{report.valid ? "Valid" : failed}</span>{" "}
        <strong>{kinds[report.kind]}</strong> <span class="muted">{tally(report)}</span>
      </p>
      <FindingList findings={report.findings} />
      {report.manifest && <ManifestView manifest={report.manifest} />}
      {report.sources && (
        <dl class="facts">
          <dt>History of</dt>
          <dd>
            <Paged items={report.sources}>
              {(source) => (
                <p key={source}>
                  <code>{visible(source)}</code>
                </p>
              )}
            </Paged>
          </dd>
        </dl>
      )}
      <Paged items={report.entries}>{renderEntry}</Paged>
    </div>
  );
}
