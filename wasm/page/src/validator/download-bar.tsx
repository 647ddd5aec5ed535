import { useCallback } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { FindingList } from "../components/index.ts";
import { download } from "../download.ts";
import { engine } from "../engine.ts";
import { visible } from "../format.ts";
import type { Entry } from "../report.ts";

const obstacles = {
  unchanged: "Change a field to get a corrected file.",
  unchecked: "Each edit must pass its check first.",
};

interface Props {
  /** Every entry of the corrected file, or why there is no such file yet. */
  entries: Entry[] | keyof typeof obstacles;
  name: string;
  onDownloaded: () => void;
}

/** Offers the corrected offset file, once its bytes have been read back and found valid. */
export function DownloadBar({ entries, name, onDownloaded }: Props) {
  const encode = useCallback(async () => (typeof entries === "string" ? undefined : engine.encode(entries)), [entries]);
  const { value, error, pending } = useAnswer(encode);
  const encoded = pending ? undefined : value;
  const file = encoded?.report.valid ? encoded.file : undefined;

  function save() {
    if (!file) return;
    download(file, name);
    onDownloaded();
  }

  function status() {
    if (typeof entries === "string") return obstacles[entries];
    if (!encoded) return error ?? "Checking the corrected file…";
    if (!file) return "The file would still be invalid. Correct these entries too.";
    return (
      <>
        To put it in place with a backup, stop the connector and run <code>cdckeep restore FLOW --from FILE</code>
      </>
    );
  }

  return (
    <>
      {encoded && !file && <FindingList findings={encoded.report.findings} />}
      <footer class="download-bar">
        <p class="muted" role="status">
          {status()}
        </p>
        <button type="button" class="primary" title={visible(name)} disabled={!file} onClick={save}>
          Download offset file
        </button>
      </footer>
    </>
  );
}
