import { describeError } from "../format.ts";
import type * as schema from "./schema.ts";
import { type Place, placePath, type Target, targetPath } from "./target.ts";

/** A read that hangs would leave an old guard status on screen as if it were fresh. */
const readLimitMs = 30_000;

/** The log is asked for again and again, so it must not grow with a flow's age. */
export const logLimit = 200;

/** The problem code of a request that got no answer, and so may or may not have been carried out. */
export const unanswered = "no-answer";

/** The answer to a request that may be done only in part. The error says which part. */
export type Partly<Result> = Result & { error?: schema.Problem };

export class ApiError extends Error {
  readonly problem: schema.Problem;

  constructor(problem: schema.Problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export function problemOf(error: unknown): schema.Problem {
  return error instanceof ApiError ? error.problem : { code: "failed", message: describeError(error) };
}

interface Events {
  onUnauthorized: () => void;
  onAnswer: (answered: boolean) => void;
}

export class Api {
  readonly #token: string;
  readonly #events: Partial<Events>;

  constructor(token: string, events: Partial<Events> = {}) {
    this.#token = token;
    this.#events = events;
  }

  caller = () => this.#get<schema.Caller>("/me");
  flows = () => this.#get<schema.Status[]>("/flows");
  connections = () => this.#get<schema.Connection[]>("/connections");
  folders = () => this.#get<schema.Folder[]>("/folders");
  files = (place: Place) => this.#get<schema.FileItem[]>(placePath(place));
  jobs = () => this.#get<schema.Job[]>("/jobs");
  job = (id: string) => this.#get<schema.Job>(`/jobs/${encodeURIComponent(id)}`);
  detail = (target: Target) => this.#get<schema.Detail>(targetPath(target));
  status = (target: Target) => this.#get<schema.Status>(targetPath(target, ["status"]));
  log = (target: Target) => this.#get<schema.Change[]>(targetPath(target, ["log"], { limit: `${logLimit}` }));
  timeline = (target: Target, since: string) => this.#get<schema.Timeline>(targetPath(target, ["timeline"], { since }));
  query = (target: Target, entry: string) => this.#get<schema.Question>(targetPath(target, ["query"], { entry }));
  // Listing checks every new zip, which may rightly take longer than the limit on reads.
  backups = (target: Target) => this.#json<schema.Listing>("GET", targetPath(target, ["backups"]));

  backUp = this.#post<schema.BackupRequest, Partly<schema.BackupResult>>("backups");
  verify = this.#post<object, Partly<schema.Verified>>("verify");
  prune = this.#post<schema.PruneRequest, Partly<schema.Pruned>>("prune");
  check = this.#post<schema.Answer, schema.Check>("check");
  next = this.#post<schema.NextRequest, schema.Next>("next");
  ack = this.#post<schema.AckRequest, schema.Break[]>("ack");
  adopt = this.#post<schema.AdoptRequest, schema.Adopted>("adopt");
  plan = this.#post<schema.PlanRequest, schema.Plan>("plans");
  apply = this.#post<schema.ChangeRequest, Partly<schema.ChangeResult>>("changes");
  planBatch = (request: schema.BatchPlanRequest) => this.#json<schema.BatchItem[]>("POST", "/batch/plans", request);
  runBatch = (request: schema.BatchRunRequest) => this.#json<schema.BatchItem[]>("POST", "/batch/runs", request);

  pin = (target: Target, backup: string, request: schema.PinRequest) =>
    this.#json<Partly<object>>("PUT", targetPath(target, ["backups", backup, "pin"]), request);
  unpin = (target: Target, backup: string) =>
    this.#json<Partly<object>>("DELETE", targetPath(target, ["backups", backup, "pin"]));

  async download(target: Target, { name, destination }: schema.Backup): Promise<Blob> {
    const response = await this.#send("GET", targetPath(target, ["backups", name], { destination }));
    return response.blob().catch(() => {
      throw new ApiError({ code: "failed", message: `${name} did not arrive whole, so nothing was saved` });
    });
  }

  /** Only XMLHttpRequest tells how much has been sent. */
  async upload(file: File, onProgress: (fraction: number) => void, signal: AbortSignal): Promise<schema.Upload> {
    const request = new XMLHttpRequest();
    request.open("POST", `api/v1/uploads?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader("Authorization", `Bearer ${this.#token}`);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    signal.addEventListener("abort", () => request.abort());
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(file);
    });
    if (request.status === 0) {
      throw new ApiError({ code: "failed", message: `${file.name} was not sent whole`, next: "choose it again" });
    }
    return (await this.#accept(new Response(request.response, { status: request.status }))).json();
  }

  #post<Request extends object, Result>(route: string) {
    return (target: Target, request: Request) => this.#json<Result>("POST", targetPath(target, [route]), request);
  }

  async #get<T>(path: string): Promise<T> {
    return (await this.#send("GET", path, undefined, AbortSignal.timeout(readLimitMs))).json();
  }

  async #json<T>(method: string, path: string, body?: object): Promise<T> {
    return (await this.#send(method, path, body)).json().catch(() => this.#noAnswer());
  }

  async #send(method: string, path: string, body?: object, signal: AbortSignal | null = null): Promise<Response> {
    const response = await fetch(`api/v1${path}`, {
      method,
      signal,
      cache: "no-store",
      headers: { Authorization: `Bearer ${this.#token}`, ...(body && { "Content-Type": "application/json" }) },
      body: body ? JSON.stringify(body) : null,
    }).catch(() => {
      if (!signal?.aborted) this.#noAnswer();
      throw new ApiError({ code: "timed-out", message: `the daemon did not answer within ${readLimitMs / 1000} s` });
    });
    return this.#accept(response);
  }

  async #accept(response: Response): Promise<Response> {
    const failure: { error?: schema.Problem } | null = response.ok ? null : await response.json().catch(() => null);
    if (!response.ok && !failure?.error) {
      // A proxy has answered in the daemon's place.
      if (response.status >= 500) this.#noAnswer();
      throw new ApiError({ code: "failed", message: `a proxy before the daemon answered ${response.status}` });
    }
    this.#events.onAnswer?.(true);
    if (response.status === 401) this.#events.onUnauthorized?.();
    if (failure?.error) throw new ApiError(failure.error);
    return response;
  }

  #noAnswer(): never {
    this.#events.onAnswer?.(false);
    throw new ApiError({
      code: unanswered,
      message: "the daemon did not answer, so this may or may not have been done",
      next: "wait until it answers again; the page then shows what has happened",
    });
  }
}
