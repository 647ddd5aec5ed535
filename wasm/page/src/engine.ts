import { decodeBase64 } from "./base64.ts";
import type { Entry, Pairing, Report, Revision, Verdict } from "./report.ts";
import { Pool } from "./worker/pool.ts";

// Text has a worker to itself, so that typing never waits behind a large file.
const texts = new Pool(1);
const files = new Pool(2);

/** Go's validate package. Bad input gives findings; a promise rejects only if the engine fails or is aborted. */
export const engine = {
  /** Progress is the share of the file read so far. A zip with no manifest is read twice, and lingers at 1. */
  checkFile(file: Blob, name: string, onProgress?: (fraction: number) => void, signal?: AbortSignal): Promise<Report> {
    return files.run({ operation: "checkFile", argument: name, file }, { onProgress, signal });
  },

  /** Whether connectors would resume from the entries with these histories, which are read as one. */
  judge(entries: Entry[], histories: Blob[]): Promise<Verdict> {
    const file = new Blob(histories.flatMap((history) => [history, "\n"]));
    return files.run({ operation: "judge", argument: entries, file });
  },

  /** The text goes as a file, so that the engine copies no more of it than its limit. */
  checkText(text: string): Promise<Report> {
    return texts.run({ operation: "checkFile", argument: "", file: new Blob([text]) });
  },

  /**
   * Checks text as the entry's new position. An unchanged position is the error "no-change". Unless it is
   * taken as written, untouched fields keep their bytes and a move clears the skip counters.
   */
  revise(entry: Entry, text: string, asWritten = false): Promise<Revision> {
    return texts.run({ operation: "revise", argument: { entry, text, as_written: asWritten } });
  },

  /** The position with one field a line, for an editor. */
  indent(entry: Entry): Promise<string> {
    return texts.run({ operation: "indent", argument: entry });
  },

  /** The source's clock at the position, if the connector records it. */
  time(entry: Entry): Promise<string | null> {
    return texts.run({ operation: "time", argument: entry });
  },

  /** Gives no direction if either report is invalid. */
  compare(from: Report, to: Report): Promise<Pairing> {
    const argument = [from, to].map(({ valid, entries }) => ({ valid, entries }));
    return texts.run({ operation: "compare", argument });
  },

  /** The binary offset file that holds these entries, and the report on it. */
  async encode(entries: Entry[]): Promise<{ file: Blob; report: Report }> {
    const { data, report } = await texts.run<{ data: string; report: Report }>({
      operation: "encode",
      argument: entries,
    });
    return { file: new Blob([decodeBase64(data)], { type: "application/octet-stream" }), report };
  },
};
