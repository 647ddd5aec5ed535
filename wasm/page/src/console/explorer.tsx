import { formatSize, visible } from "../format.ts";
import { Moment } from "./moment.tsx";
import { Badge, LoadState } from "./notice.tsx";
import { usePolled } from "./polling.ts";
import type { FileItem, Folder } from "./schema.ts";
import { useSession } from "./session.tsx";
import { useStored } from "./stored.ts";
import { flowLink, type Place, placePath, targetPath } from "./target.ts";

const pageSize = 200;

const byName = new Intl.Collator("en", { numeric: true }).compare;

export function Explorer({ place }: { place: Place }) {
  const folders = usePolled(useSession().api.folders, 60_000);
  const all = folders.value ?? [];
  const chosen = all.find((folder) => folder.app_data === place.appData) ?? (all.length === 1 ? all[0] : undefined);
  return (
    <>
      <div class="view-title">
        <h1>Files</h1>
      </div>
      <LoadState of={folders} />
      {folders.value?.length === 0 && (
        <p class="panel blank">
          The config sets no <code>app_data</code>, so there is no <code>debezium_data</code> folder to explore.
        </p>
      )}
      {chosen && <Listing folder={chosen} dir={place.dir} />}
      {!chosen && all.length > 0 && (
        <ul class="panel folder-list" aria-label="Folders">
          {all.map((folder) => (
            <li key={folder.app_data}>
              <a href={`#${placePath({ appData: folder.app_data, dir: "" })}`}>{folder.path}</a>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Listing({ folder, dir }: { folder: Folder; dir: string }) {
  const { api } = useSession();
  const place = { appData: folder.app_data, dir };
  const listing = usePolled(() => api.files(place), 10_000);
  const [{ query, limit }, setView] = useStored(placePath(place), { query: "", limit: pageSize });
  const steps = dir.split("/").filter(Boolean);
  const matches = (listing.value ?? [])
    .filter((item) => item.name.toLowerCase().includes(query.toLowerCase()))
    .sort((a, b) => byName(a.name, b.name));
  return (
    <section class="panel" aria-label="Folder">
      <div class="panel-head">
        <nav class="trail" aria-label="Path">
          {[folder.path, ...steps].map((step, depth) => (
            <a
              key={steps.slice(0, depth).join("/")}
              href={`#${placePath({ ...place, dir: steps.slice(0, depth).join("/") })}`}
            >
              {visible(step)}
            </a>
          ))}
        </nav>
        <input
          type="search"
          aria-label="Search this folder"
          placeholder="Search this folder"
          value={query}
          onInput={(event) => setView(() => ({ query: event.currentTarget.value, limit: pageSize }))}
        />
      </div>
      <LoadState of={listing} />
      {listing.value && matches.length === 0 && (
        <p class="blank">{query ? "No name matches." : "The folder is empty."}</p>
      )}
      {matches.length > 0 && (
        <table class="rows listing">
          <thead>
            <tr>
              <th>Name</th>
              <th>Size</th>
              <th>Modified</th>
            </tr>
          </thead>
          <tbody>
            {matches.slice(0, limit).map((item) => (
              <tr key={item.name}>
                <th scope="row">
                  <ItemName item={item} place={place} />
                </th>
                <td data-label={item.folder ? undefined : "Size"}>
                  {item.missing ? "not there" : !item.folder && formatSize(item.size)}
                </td>
                <td data-label="Modified">
                  {item.modified.startsWith("0001-") ? "unknown" : <Moment at={item.modified} />}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {matches.length > limit && (
        <button type="button" class="more" onClick={() => setView(() => ({ query, limit: limit + pageSize }))}>
          Show more ({matches.length - limit} left)
        </button>
      )}
    </section>
  );
}

function ItemName({ item, place }: { item: FileItem; place: Place }) {
  if (item.folder) {
    const dir = place.dir ? `${place.dir}/${item.name}` : item.name;
    return <a href={`#${placePath({ ...place, dir })}`}>{visible(item.name)}/</a>;
  }
  if (!item.offset) {
    return <span class="muted">{visible(item.name)}</span>;
  }
  return (
    <>
      <a href={`#${targetPath({ kind: "files", name: item.name, ...place })}`}>{visible(item.name)}</a>{" "}
      <Badge tone={item.missing ? "warning" : "info"}>{item.missing ? "missing offset" : "offset"}</Badge>{" "}
      {item.flow && (
        <span class="muted">
          of the flow <a href={flowLink(item.flow)}>{visible(item.flow)}</a>
        </span>
      )}
    </>
  );
}
