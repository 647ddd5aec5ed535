// The JSON forms of Go's validate package. Positions are text, and are never parsed here.

export type Kind = "offset" | "history" | "backup" | "json" | "dump" | "unknown";
export type Severity = "error" | "warning";
export type Direction = "backward" | "same" | "forward" | "unknown";

/** Hand an entry back to the engine whole: the base64 members carry bytes that are not UTF-8. */
export interface Entry {
  key: string | null;
  key_base64?: string;
  /** Null in a cleared entry. */
  value: string | null;
  value_base64?: string;
  connector: string;
  summary: string;
}

export interface Finding {
  severity: Severity;
  code: string;
  message: string;
  hint?: string;
  /** The member of a backup. */
  file?: string;
  /** Entry, line and column count from 1. A column counts code points. */
  entry?: number;
  line?: number;
  column?: number;
}

export interface ManifestFile {
  name: string;
  role: "offset" | "history" | "sidecar";
  path: string;
  size: number;
  sha256: string;
  mode: string;
  modified: string;
  uid?: number;
  gid?: number;
}

export interface Manifest {
  /** 0 if the zip has no manifest, and this one was made up from its files. */
  format: number;
  flow: string;
  host: string;
  installation: string;
  created: string;
  kind: string;
  reason: string;
  offset: string;
  offsets_only?: boolean;
  damaged?: boolean;
  suspect?: boolean;
  /** A backup of release 1 has none. */
  lineage?: { pipeline: string; sequence: number; follows?: string };
  files: ManifestFile[] | null;
}

export interface Report {
  file: string;
  kind: Kind;
  valid: boolean;
  entries: Entry[];
  records?: number;
  sources?: string[];
  manifest?: Manifest;
  findings: Finding[];
}

export interface FieldChange {
  name: string;
  /** JSON text as stored, or null where the field is absent. */
  before: string | null;
  after: string | null;
}

export interface Move {
  direction: Direction;
  distance: string;
  fields: FieldChange[];
}

/** The outcome of an edit. If a finding is an error, entry is the one that was edited. */
export interface Revision {
  entry: Entry;
  findings: Finding[];
  move: Move;
}

/** One entry in two files. The side that lacks it is null. */
export interface Pair {
  from: Entry | null;
  to: Entry | null;
  move: Move;
  rekeyed: boolean;
}

/** The entries of two files. Each choice lists the possible pairs of an entry that several could match. */
export interface Pairing {
  choices: Pair[][];
  changed: Pair[];
  unmatched: Pair[];
  same: Pair[];
}

export function hasError(findings: readonly Finding[]): boolean {
  return findings.some((finding) => finding.severity === "error");
}

export interface Verdict {
  resumes: boolean;
  findings: Finding[];
}
