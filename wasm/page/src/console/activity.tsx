import { useState } from "preact/hooks";
import { count, formatSize, visible } from "../format.ts";
import { useLoaded } from "./attempt.ts";
import { BatchItems } from "./batch-items.tsx";
import { Modal } from "./modal.tsx";
import { Moment } from "./moment.tsx";
import { Badge, ProblemLines } from "./notice.tsx";
import type { Job } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Prose } from "./steps.tsx";
import { type Target, targetPath } from "./target.ts";

function Progress({ job: { action, bytes, step, total, ended = 0 } }: { job: Job }) {
  const parts = [
    total && `${ended} of ${count(total, "flow")}`,
    step,
    bytes > 0 && `${formatSize(bytes)} read and written`,
  ];
  return (
    <div class="progress">
      <progress aria-label={`Progress of the ${action}`} max={total} {...(total && { value: ended })} />
      <Prose text={parts.filter(Boolean).join("; ")} />
    </div>
  );
}

/** The work under way on a flow, whoever has started it. With no flow, that of batches. */
export function RunningJobs({ flow }: { flow?: string }) {
  const { jobs, online } = useSession();
  return (
    <>
      {jobs
        .filter((job) => online && !job.finished && job.flow === flow)
        .map((job) => (
          <div key={job.id} class="notice info" role="status">
            <p>
              <strong>Under way: {job.action}</strong>, by {visible(job.who)}. It goes on if this tab is closed.
            </p>
            <Progress job={job} />
          </div>
        ))}
    </>
  );
}

function targetOf({ flow = "", target }: Job): Target {
  if (target?.connection) return { kind: "connections", name: target.connection };
  if (target?.file) return { kind: "files", name: target.file, dir: target.dir ?? "", appData: target.app_data ?? "" };
  return { kind: "flows", name: flow };
}

export function Activity() {
  const { jobs } = useSession();
  const [opened, setOpened] = useState<Job>();
  return (
    <>
      <div class="view-title">
        <h1>Activity</h1>
        <span class="muted">What the console and the API have been asked to do since the daemon started</span>
      </div>
      <section class="panel" aria-label="Work">
        {jobs.length === 0 ? (
          <p class="blank">Nothing yet.</p>
        ) : (
          <table class="rows log">
            <thead>
              <tr>
                <th class="col-time">Started</th>
                <th class="col-name">Work</th>
                <th class="col-name">Who</th>
                <th>Outcome</th>
              </tr>
            </thead>
            <tbody>
              {jobs.map((job) => (
                <tr key={job.id} class={job.error || job.failed ? "flagged" : undefined}>
                  <td>
                    <Moment at={job.started} />
                  </td>
                  <th scope="row">
                    {job.action} of{" "}
                    {job.total ? (
                      count(job.total, "flow")
                    ) : (
                      <a href={`#${targetPath(targetOf(job))}`}>{visible(job.flow ?? "")}</a>
                    )}
                  </th>
                  <td>{visible(job.who)}</td>
                  <td>
                    {!job.finished && <Progress job={job} />}
                    {job.error && <ProblemLines problem={job.error} />}
                    {job.finished && !job.error && (
                      <div class="row">
                        {job.failed ? <Badge tone="error">{job.failed} failed</Badge> : <Badge tone="ok">ended</Badge>}
                        {job.total && (
                          <button type="button" class="small" onClick={() => setOpened(job)}>
                            Show the result
                          </button>
                        )}
                      </div>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </section>
      {opened && <BatchResult job={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

function BatchResult({ job, onClose }: { job: Job; onClose: () => void }) {
  const { api } = useSession();
  const { value, problem } = useLoaded(() => api.job(job.id), job.id);
  return (
    <Modal title={`Result of the ${job.action}`} problem={problem} onClose={onClose}>
      {value?.results && <BatchItems items={value.results} />}
    </Modal>
  );
}
