import { visible } from "../format.ts";
import { LoadState, ProblemLines } from "./notice.tsx";
import { usePolled } from "./polling.ts";
import { useSession } from "./session.tsx";
import { flowLink, targetPath } from "./target.ts";

export function Connections() {
  const connections = usePolled(useSession().api.connections, 15_000);
  return (
    <>
      <div class="view-title">
        <h1>Connections</h1>
      </div>
      <LoadState of={connections} />
      {connections.value?.length === 0 && (
        <p class="panel blank">
          The config has no <code>[connections]</code>. A connection holds settings that several flows share.
        </p>
      )}
      {connections.value && connections.value.length > 0 && (
        <div class="panel">
          <table class="rows">
            <thead>
              <tr>
                <th>Connection</th>
                <th>Offset file</th>
                <th>Flows</th>
              </tr>
            </thead>
            <tbody>
              {connections.value.map(({ name, offset, flows, problem }) => (
                <tr key={name} class={problem && flows.length === 0 ? "flagged" : undefined}>
                  <th scope="row">
                    {problem ? name : <a href={`#${targetPath({ kind: "connections", name })}`}>{name}</a>}
                  </th>
                  <td>
                    {offset && <code>{visible(offset)}</code>}
                    {problem &&
                      (flows.length > 0 ? "Each of its flows has its own" : <ProblemLines problem={problem} />)}
                  </td>
                  <td data-label="Flows">
                    <div class="row">
                      {flows.length === 0 && "none"}
                      {flows.map((flow) => (
                        <a key={flow} href={flowLink(flow)}>
                          {visible(flow)}
                        </a>
                      ))}
                    </div>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
