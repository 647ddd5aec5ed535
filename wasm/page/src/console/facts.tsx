import { formatSize, visible } from "../format.ts";
import { gateTones } from "./flow-rows.tsx";
import { Moment } from "./moment.tsx";
import { Badge } from "./notice.tsx";
import type { Detail, Gate, File as StateFile } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Prose } from "./steps.tsx";

export function Facts({ detail, gate }: { detail: Detail; gate: Gate | undefined }) {
  const { online } = useSession();
  return (
    <section class="panel" aria-label="Files and guard">
      <div class="panel-head">
        <h2>Files and guard</h2>
      </div>
      <dl class="state-facts">
        <dt>Offset</dt>
        <FileFact file={detail.offset} />
        {detail.histories.length > 0 && <dt>Schema history</dt>}
        {detail.histories.map((file) => (
          <FileFact key={file.path} file={file} />
        ))}
        {detail.sidecars.length > 0 && <dt>Sidecars</dt>}
        {detail.sidecars.map((file) => (
          <FileFact key={file.path} file={file} />
        ))}
        <dt>Guard</dt>
        <dd>{online ? <Prose text={`${detail.guard.state}: ${detail.guard.evidence}`} /> : "Not known now"}</dd>
        {gate && (
          <>
            <dt>The gate's last decision</dt>
            <dd>
              <Badge tone={gateTones[gate.decision]}>{gate.decision}</Badge> <Moment at={gate.time} />
              <p>
                <Prose text={gate.reason} />
              </p>
            </dd>
          </>
        )}
        <dt>Standard backup folder</dt>
        <dd>
          <code>{detail.standard_dir}</code>
        </dd>
        {detail.destinations.length > 0 && <dt>Automatic backups go to</dt>}
        {detail.destinations.map((destination) => (
          <dd key={destination}>
            <code>{destination}</code>
          </dd>
        ))}
      </dl>
    </section>
  );
}

function FileFact({ file }: { file: StateFile }) {
  return (
    <dd>
      <code>{visible(file.path)}</code>
      <p class="muted">
        {file.found ? `Found, ${formatSize(file.size)}` : <Badge tone="warning">Not found</Badge>}
        {file.found && file.modified && (
          <>
            , modified <Moment at={file.modified} />
          </>
        )}
      </p>
    </dd>
  );
}
