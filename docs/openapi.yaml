openapi: 3.1.0
info:
  title: cdckeep
  version: "1"
  description: >-
    The operations of the command line, over HTTP. Keys and positions are strings that hold JSON text, so that no digit
    is lost. Later versions may add members. A request with an unknown member is refused.
    A viewer may call the operations whose x-role is viewer; an operator may call all.
servers:
  - url: http://127.0.0.1:8473/api/v1
security:
  - token: []

paths:
  /me:
    get:
      operationId: showCaller
      x-role: viewer
      summary: Whose the token is
      responses:
        "200": { description: Its name and role, content: { application/json: { schema: { $ref: "#/components/schemas/Caller" } } } }
        default: { $ref: "#/components/responses/Error" }
  /flows:
    get:
      operationId: listFlows
      x-role: viewer
      summary: How every flow stands, or each that fits all the parameters, worst first
      parameters:
        - { name: match, in: query, schema: { type: array, items: { type: string } }, description: "A pattern for the name, such as shop-*" }
        - { name: problem, in: query, schema: { type: array, items: { type: string } }, description: The code of a problem }
        - { name: search, in: query, schema: { type: string }, description: "Words from its name, position, problems or warnings" }
      responses:
        "200": { description: The flows, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Status" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /connections:
    get:
      operationId: listConnections
      x-role: viewer
      summary: The connections of the config
      responses:
        "200": { description: The connections, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Connection" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /folders:
    get:
      operationId: listFolders
      x-role: viewer
      summary: The debezium_data folder of each app_data
      responses:
        "200": { description: The folders, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Folder" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /files:
    get:
      operationId: listFiles
      x-role: viewer
      summary: What a debezium_data folder, or a subfolder of it, holds
      parameters: [{ $ref: "#/components/parameters/dir" }, { $ref: "#/components/parameters/app_data" }]
      responses:
        "200": { description: The files, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/FileItem" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /jobs:
    get:
      operationId: listJobs
      x-role: viewer
      summary: The work of requests that is under way, and the last 50 that have ended, newest first
      responses:
        "200": { description: "The jobs, without results", content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Job" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get:
      operationId: showJob
      x-role: viewer
      summary: One job, with the results of a batch
      responses:
        "200": { description: The job, content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } } }
        default: { $ref: "#/components/responses/Error" }
  /uploads:
    post:
      operationId: upload
      summary: Send a backup, an offset file or a dump of up to 4 GiB, for a restore to name
      parameters: [{ name: name, in: query, schema: { type: string }, description: "The file's name, for the plan and the log" }]
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses:
        "200": { description: The upload, content: { application/json: { schema: { $ref: "#/components/schemas/Upload" } } } }
        default: { $ref: "#/components/responses/Error" }
  /batch/plans:
    post:
      operationId: planBatch
      summary: Say what one action would do to many flows, the risky ones first
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/BatchPlanRequest" } } } }
      responses: &items
        "200": { description: One item for each flow, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/BatchItem" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /batch/runs:
    post:
      operationId: runBatch
      summary: Do it to the flows that were ready or risky. One that fails does not stop the others
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/BatchRunRequest" } } } }
      responses: *items

  /{kind}/{name}:
    parameters: &target
      - { $ref: "#/components/parameters/kind" }
      - { $ref: "#/components/parameters/name" }
      - { $ref: "#/components/parameters/dir" }
      - { $ref: "#/components/parameters/app_data" }
    get:
      operationId: show
      x-role: viewer
      summary: A target's files, guard and entries
      responses:
        "200": { description: Its state, content: { application/json: { schema: { $ref: "#/components/schemas/Detail" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/status:
    parameters: *target
    get:
      operationId: readStatus
      x-role: viewer
      summary: How the flow stands whose state it is
      responses:
        "200": { description: Its status, content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/log:
    parameters: *target
    get:
      operationId: readLog
      x-role: viewer
      summary: Its changes, acks and pins, newest first
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1 }, description: Only the newest so many; by default all }
      responses:
        "200": { description: The changes, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Change" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/backups:
    parameters: *target
    get:
      operationId: listBackups
      x-role: viewer
      summary: Its backups, newest first, one element per copy
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1 }, description: "Only the first so many backups, each with all its copies; by default all" }
      responses:
        "200": { description: The backups, content: { application/json: { schema: { $ref: "#/components/schemas/Listing" } } } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: backUp
      summary: Back up a flow now
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/BackupRequest" } } } }
      responses:
        "200": { description: What protects the flow now, content: { application/json: { schema: { $ref: "#/components/schemas/BackupResult" } } } }
        "207": { $ref: "#/components/responses/Partial", description: "A backup was stored, but not everywhere or not whole. The reply has the members of BackupResult too" }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/backups/{backup}:
    parameters: &backup
      - { $ref: "#/components/parameters/kind" }
      - { $ref: "#/components/parameters/name" }
      - { $ref: "#/components/parameters/dir" }
      - { $ref: "#/components/parameters/app_data" }
      - { name: backup, in: path, required: true, schema: { type: string }, description: A listed name }
    get:
      operationId: downloadBackup
      summary: Download a backup, valid or not
      parameters:
        - { name: destination, in: query, schema: { type: string }, description: Which copy; by default the first valid one }
      responses:
        "200": { description: The zip, content: { application/zip: {} } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/backups/{backup}/pin:
    parameters: *backup
    put:
      operationId: pin
      summary: Keep a backup from retention
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/PinRequest" } } } }
      responses: &copies
        "200": { description: Its copies, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Backup" } } } } }
        "207": { $ref: "#/components/responses/Partial", description: "Only some copies were reached. The reply has them as backups" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: unpin
      summary: Hand a backup back to retention
      responses: *copies
  /{kind}/{name}/verify:
    parameters: *target
    post:
      operationId: verify
      summary: Reread every backup in full
      responses:
        "200": { description: None is damaged, content: { application/json: { schema: { $ref: "#/components/schemas/Verified" } } } }
        "207": { $ref: "#/components/responses/Partial", description: "Some are damaged or out of reach. The reply has the members of Verified too" }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/prune:
    parameters: *target
    post:
      operationId: prune
      summary: Delete the backups that retention no longer keeps
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/PruneRequest" } } } }
      responses:
        "200": { description: The decision on each copy, content: { application/json: { schema: { $ref: "#/components/schemas/Pruned" } } } }
        "207": { $ref: "#/components/responses/Partial", description: "Not every destination was pruned. The reply has the members of Pruned too" }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/timeline:
    parameters: *target
    get:
      operationId: readTimeline
      x-role: viewer
      summary: Its recorded positions and its breaks, oldest first
      parameters:
        - { name: since, in: query, schema: { type: string }, description: "A time, as for restore --at; by default all that is kept" }
      responses:
        "200": { description: The timeline, content: { application/json: { schema: { $ref: "#/components/schemas/Timeline" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/ack:
    parameters: *target
    post:
      operationId: ack
      summary: Close its open breaks, and accept its present state
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/AckRequest" } } } }
      responses:
        "200": { description: The breaks that were closed, content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Break" } } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/adopt:
    parameters: *target
    post:
      operationId: adopt
      summary: Take over the backups of a former host, name or path
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/AdoptRequest" } } } }
      responses:
        "200": { description: What was taken over, content: { application/json: { schema: { $ref: "#/components/schemas/Adopted" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/check:
    parameters: *target
    post:
      operationId: askSource
      summary: Ask its source whether its position, and each backup's, can be resumed
      requestBody: { description: "A DBA's answer, in place of the source", content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } } }
      responses:
        "200": { description: The verdicts, content: { application/json: { schema: { $ref: "#/components/schemas/Check" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/query:
    parameters: *target
    get:
      operationId: readQuery
      x-role: viewer
      summary: The query by which a DBA finds the ends of the source's log
      parameters: [{ name: entry, in: query, schema: { type: string }, description: "Which entry, if several are live" }]
      responses:
        "200": { description: The query, content: { application/json: { schema: { $ref: "#/components/schemas/Question" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/next:
    parameters: *target
    post:
      operationId: listNext
      summary: List the transactions that its connector has yet to deliver. MySQL, MariaDB and PostgreSQL
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/NextRequest" } } } }
      responses:
        "200": { description: The transactions, content: { application/json: { schema: { $ref: "#/components/schemas/Next" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/plans:
    parameters: *target
    post:
      operationId: planChange
      summary: Work out a change, and make none. This works while the connector runs
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/PlanRequest" } } } }
      responses:
        "200": { description: The plan, content: { application/json: { schema: { $ref: "#/components/schemas/Plan" } } } }
        default: { $ref: "#/components/responses/Error" }
  /{kind}/{name}/changes:
    parameters: *target
    post:
      operationId: applyChange
      summary: Make a planned change. Repeat the plan's request, with its id
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/ChangeRequest" } } } }
      responses:
        "200": { description: The change was made, content: { application/json: { schema: { $ref: "#/components/schemas/ChangeResult" } } } }
        "207": { $ref: "#/components/responses/Partial", description: "The change was made, but raced or resume-failed. The reply has the members of ChangeResult too" }
        "409": { $ref: "#/components/responses/Error", description: "Nothing was changed now: running, unknown, changed-meanwhile, busy, unavailable, not-last-change or already-made" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "From cdckeep token add, or the content of STATE_DIR/token" }
  parameters:
    kind: { name: kind, in: path, required: true, schema: { enum: [flows, connections, files] } }
    name: { name: name, in: path, required: true, schema: { type: string }, description: "The flow's, the connection's or the offset file's" }
    dir: { name: dir, in: query, schema: { type: string }, description: "For files, the subfolder of debezium_data" }
    app_data: { name: app_data, in: query, schema: { type: string }, description: "For files, which app_data, if the config has several" }
  responses:
    Error:
      description: >-
        400 a wrong request; 401 no token; 403 a viewer, or a foreign Host or Origin; 404 not found; 409 refused; 413 too large;
        422 an invalid state, backup or edit; 500 the work failed.
      content: &error { application/json: { schema: { type: object, properties: { error: { $ref: "#/components/schemas/Problem" } } } } }
    Partial:
      description: Something was written, and something failed
      content: *error

  schemas:
    Problem:
      required: [code, message]
      properties: { code: &string { type: string }, message: *string, evidence: &strings { type: array, items: *string }, next: *string, steps: &steps { type: array, items: { $ref: "#/components/schemas/Step" } } }
    Step:
      description: An operation that the text suggests. With no action, it is the same request with those options
      properties: { action: *string, options: { type: array, items: *string, description: "Members of a request, as NAME or NAME=VALUE" }, text: { type: string, description: The words by which the message names it } }
    Remark:
      required: [code, message]
      properties: { code: *string, message: *string, steps: *steps }
    Guard:
      required: [state, evidence]
      properties: { state: { enum: [running, stopped, unknown] }, evidence: *string }
    Entry:
      required: [key, value, connector, summary]
      properties:
        key: &text { type: [string, "null"], description: The stored text }
        value: *text
        key_base64: &base64 { type: string, contentEncoding: base64, description: Only when the bytes are not UTF-8 }
        value_base64: *base64
        connector: *string
        summary: *string
    Finding:
      required: [severity, code, message]
      properties: { severity: { enum: [error, warning] }, code: *string, message: *string, hint: *string, file: *string, entry: &integer { type: integer }, line: *integer, column: *integer }
    Status:
      required: [flow, ok, problems, warnings, lost, stalled, has_source, lagging, changing, sizes, failures, daemon_running]
      properties:
        flow: *string
        ok: &boolean { type: boolean }
        problems: &problems { type: array, items: { $ref: "#/components/schemas/Problem" } }
        warnings: *strings
        steps: *steps
        lost: { type: boolean, description: "Its state is lost, damaged or half-changed, or has an open break" }
        last_break: { type: string, format: date-time, description: The time of its last open break }
        other_writers: { type: array, items: { $ref: "#/components/schemas/OtherWriter" } }
        position: *string
        stale: { type: array, items: *string, description: The keys that no connector uses }
        checked: &time { type: string, format: date-time }
        backup: *string
        backed_up: *time
        moved: *time
        stalled: *boolean
        has_source: *boolean
        source: { $ref: "#/components/schemas/Ruling", description: Absent unless the source has judged the present position }
        source_checked: { type: string, format: date-time, description: "When the source last judged this position, or one that it has moved on from" }
        lag: { type: string, description: As of source_checked }
        behind: { $ref: "#/components/schemas/Lag" }
        lagging: { type: boolean, description: The lag is above max_lag }
        guard: { $ref: "#/components/schemas/Guard", description: Only with expect_running }
        changing: { type: boolean, description: "A change is under way, so not all could be judged" }
        sizes: { properties: { backup: *integer, offset: *integer, history: *integer } }
        failures: *integer
        daemon_running: *boolean
        next_run: *time
        gate: { $ref: "#/components/schemas/Gate" }
    OtherWriter:
      description: Another host that has a chain in the flow's folder
      required: [chain, host, last]
      properties: { chain: *string, host: *string, last: *time }
    Gate:
      description: The gate's last decision
      required: [decision, reason, time]
      properties: { decision: { enum: [start, restored, first-start, blocked] }, reason: *string, time: *time, change: *string, problem: { $ref: "#/components/schemas/Problem" } }
    Connection:
      required: [name, flows]
      properties: { name: *string, offset: *string, flows: *strings, problem: { $ref: "#/components/schemas/Problem" } }
    Folder:
      required: [app_data, path]
      properties: { app_data: *string, path: *string }
    FileItem:
      required: [name, folder, size, modified, offset, missing]
      properties: { name: *string, folder: *boolean, size: *integer, modified: *time, offset: { type: boolean, description: It can be a target }, flow: *string, missing: { type: boolean, description: "An offset that is not there, but has a flow or a log" } }
    File:
      required: [path, found, size]
      properties: { path: *string, found: *boolean, size: *integer, modified: *time }
    Detail:
      required: [flow, offset, histories, sidecars, valid, entries, findings, guard, destinations, standard_dir, can_stop]
      properties:
        flow: *string
        can_stop: *boolean
        owner: { type: string, description: The flow of the config whose state it is }
        break: { $ref: "#/components/schemas/Problem" }
        steps: *steps
        offset: { $ref: "#/components/schemas/File" }
        histories: &files { type: array, items: { $ref: "#/components/schemas/File" } }
        sidecars: *files
        valid: *boolean
        entries: &entries { type: array, items: { $ref: "#/components/schemas/Entry" } }
        findings: { type: array, items: { $ref: "#/components/schemas/Finding" } }
        stale: *strings
        guard: { $ref: "#/components/schemas/Guard" }
        destinations: *strings
        standard_dir: *string
        interrupted: { $ref: "#/components/schemas/Problem" }
    Backup:
      required: [name, location, destination, size, kind, created, valid, as_found, history, offsets_only, suspect, entries, position, good, undone, other_chain, foreign, pinned, archived]
      properties:
        name: *string
        location: *string
        destination: *string
        size: *integer
        kind: { enum: [automatic, standard] }
        created: *time
        host: *string
        reason: *string
        valid: *boolean
        problem: { type: string, description: Why it is not valid }
        as_found: { type: boolean, description: Invalid only because the state that it copies was damaged }
        history: *boolean
        offsets_only: *boolean
        sidecars_left_out: { type: boolean, description: Some could not be read or were past a limit }
        suspect: *boolean
        entries: *integer
        position: *string
        writer: { type: string, description: "The id of the installation, host and offset that wrote it" }
        sequence: { type: integer, description: "Its place in its chain; absent from a backup of release 1" }
        good: *boolean
        undone: { type: boolean, description: It follows a change that has been taken back }
        other_chain: { type: boolean, description: "Another host or installation wrote it, and the flow has not taken that over" }
        foreign: { type: boolean, description: "Of another chain, so that a pin or a plain restore is refused" }
        pinned: *boolean
        pin: *string
        unread: { $ref: "#/components/schemas/Problem", description: "Why it cannot be read; it is then neither valid nor damaged" }
        archived: { type: boolean, description: It is unread because it lies in cold storage }
        source: { $ref: "#/components/schemas/Ruling" }
    Listing:
      required: [backups, problems, warnings]
      properties: { backups: { type: array, items: { $ref: "#/components/schemas/Backup" } }, problems: *problems, warnings: *strings, steps: *steps }
    Verified:
      required: [backups]
      properties: { backups: { type: array, items: { $ref: "#/components/schemas/Backup" } } }
    PruneRequest:
      properties: { dry_run: *boolean, adopt: { type: boolean, description: Also prune what another installation wrote } }
    Pruned:
      required: [backups]
      properties: { skipped: { type: string, description: Why nothing was considered }, backups: { type: array, items: { $ref: "#/components/schemas/PruneDecision" } }, unread: *integer }
    PruneDecision:
      allOf: [{ $ref: "#/components/schemas/Backup" }]
      required: [keep, reasons, deleted]
      properties: { keep: *boolean, reasons: *strings, deleted: *boolean }
    BackupRequest:
      properties: { pin: { type: string, description: A label to pin it with }, reason: *string }
    BackupResult:
      required: [locations, size, unchanged, offsets_only, suspect, pinned, warnings]
      properties: { taken_from: { type: string, description: The host whose chain of backups this run has taken over }, name: *string, locations: *strings, size: *integer, unchanged: *boolean, offsets_only: *boolean, suspect: *boolean, break: { $ref: "#/components/schemas/Problem" }, pinned: *boolean, position: *string, warnings: *strings }
    PinRequest:
      properties: { label: *string }
    PlanRequest:
      required: [action]
      properties:
        action: &action { enum: [edit, restore, reset, rename, seed, compact, undo] }
        entry: { type: string, description: "An entry's number from 1, or its connector's name" }
        position: { type: string, description: "edit, seed: the new position, or Kafka Connect's reply that holds it, as JSON text" }
        as_written: { type: boolean, description: "edit: keep leftover skip counters in position" }
        was: { type: string, description: "edit: the value that was loaded; 409 if it has changed" }
        set: { type: array, items: *string, description: "edit: K=V for each field" }
        unset: *strings
        to: { type: string, description: "edit: a time, or earliest, latest or next; seed: earliest or latest. Those are asked of the source again when the change is made; next is refused if it is then another transaction" }
        backup: { type: string, description: "restore: a listed name" }
        last_good: *boolean
        upload: { type: string, description: "restore: the id of an upload" }
        foreign: { type: boolean, description: "restore: go on even if it is of another chain, or its keys are not the flow's" }
        change: { type: string, description: "undo: the id of the change; any other is refused" }
        at: { type: string, description: "restore: a time, as for restore --at" }
        trim_history: *boolean
        rebase_history: { type: boolean, description: "edit: make the history that applied at the old position apply at the new one" }
        history_only: { type: boolean, description: "reset: keep the position" }
        connector: { type: string, description: "seed: the kind of connector, such as mysql" }
        connector_name: { type: string, description: "rename, seed, restore: the name in the key" }
        topic_prefix: { type: string, description: "rename, seed" }
        database: { type: string, description: "seed: for a connector whose key names one" }
        envelope: { enum: [bare, wrapped], description: "rename, seed: the form of the key" }
        keep: { enum: [old, new], description: "rename: whose position stays, if the new key has one too" }
    ChangeRequest:
      allOf: [{ $ref: "#/components/schemas/PlanRequest" }]
      required: [plan_id]
      properties: { plan_id: *string, assume_stopped: *boolean, allow_unavailable: *boolean, stop: *boolean, resume: *boolean, reason: *string }
    Plan:
      required: [id, flow, action, summary, consequence, guard, entries, files, warnings, notes]
      properties:
        id: *string
        flow: *string
        action: *action
        source: *string
        summary: *string
        redo: { type: boolean, description: An undo that makes a change again }
        consequence: *string
        availability: { $ref: "#/components/schemas/Ruling" }
        guard: { $ref: "#/components/schemas/Guard" }
        skips: { $ref: "#/components/schemas/Transaction" }
        entries: { type: array, items: { $ref: "#/components/schemas/EntryChange" } }
        files: { type: array, items: { $ref: "#/components/schemas/FileChange" } }
        warnings: &remarks { type: array, items: { $ref: "#/components/schemas/Remark" } }
        notes: *remarks
    EntryChange:
      required: [key, effect, before, after, ddl, ddl_count]
      properties:
        key: *string
        effect: { enum: [keep, create, replace, remove, rename], description: "With rename, `before` has the former key" }
        before: &maybeEntry { oneOf: [{ $ref: "#/components/schemas/Entry" }, { type: "null" }] }
        after: *maybeEntry
        replaced: { $ref: "#/components/schemas/Entry" }
        move: { $ref: "#/components/schemas/Move" }
        caveat: { type: string, description: What happens in place of what the direction usually means }
        ddl: { type: array, items: { required: [position, statement], properties: { position: *string, statement: *string } } }
        ddl_count: *integer
    Move:
      required: [direction, distance, fields]
      properties:
        direction: { enum: [backward, same, forward, unknown] }
        distance: *string
        fields: { type: array, items: { required: [name, before, after], properties: { name: *string, before: *text, after: *text } } }
    FileChange:
      required: [role, path, effect, size_before, size_after]
      properties: { role: &role { enum: [offset, history, sidecar] }, path: *string, effect: { enum: [keep, create, replace, remove] }, size_before: *integer, size_after: *integer }
    ChangeResult:
      required: [applied, plan, id, standard_backup, warnings]
      properties:
        applied: *boolean
        plan: { $ref: "#/components/schemas/Plan" }
        id: *string
        standard_backup: *string
        warnings: *remarks
        resumed:
          description: What the connector did, if it was started after the change
          required: [outcome, message]
          properties: { outcome: { enum: [moved-on, not-moved, unknown, fell-back, new-snapshot] }, message: *string, position: *string }
    Snapshot:
      required: [entries, files]
      properties:
        entries: *entries
        files: { type: array, items: { properties: { role: *role, path: *string, size: *integer, sha256: *string } } }
        sidecars_left_out: { type: boolean }
    Change:
      required: [id, time, action, who, guard, standard_backup, before, after, outcome, entries, files]
      properties:
        id: *string
        time: *time
        action: { enum: [edit, restore, reset, rename, seed, compact, undo, ack, pin, unpin], description: "The last three alter nothing: their guard, backup and snapshots are empty" }
        plan_id: { type: string, description: That its request named }
        redo: { type: boolean, description: An undo that made a change again }
        undoable: { type: boolean, description: An undo would take this one back now }
        summary: *string
        who: *string
        reason: *string
        source: *string
        scope: *strings
        writer: { type: string, description: Set if it was made on another host }
        made_to: { type: string, description: "The offset that it was made to, if the flow has moved since" }
        suspect_at: { type: string, format: date-time, description: "The time of the restored state, if it was suspect" }
        guard: { $ref: "#/components/schemas/Guard" }
        standard_backup: *string
        before: { $ref: "#/components/schemas/Snapshot" }
        after: { $ref: "#/components/schemas/Snapshot" }
        outcome: { enum: [done, raced, rolled-back, interrupted] }
        finished: *time
        detail: *string
        notes: *strings
        verdict: { allOf: [{ $ref: "#/components/schemas/Ruling" }], properties: { source: *string }, description: What the source said of the new position }
        entries: { type: array, items: { $ref: "#/components/schemas/EntryChange" }, description: Those that it altered }
        files: { type: array, items: { $ref: "#/components/schemas/FileChange" }, description: Those that it altered }
        takes_back: { type: string, description: Describes the change that an undo took back }
        closes: { type: array, items: *string, description: Describes the breaks that an ack closed }
    Ruling:
      required: [verdict, reason]
      properties: { verdict: { enum: [available, no-replay, unknown, ahead, gone] }, reason: *string, lag: *string, behind: { $ref: "#/components/schemas/Lag" }, checked: *time, key: { type: string, description: "Of the entry that it is about, or the worst of several" } }
    Lag:
      description: How far a position is behind its source, in each unit that the source can give
      properties: { bytes: *integer, seconds: *integer, transactions: *integer, records: *integer }
    Concern:
      required: [code, message, urgent]
      properties: { code: *string, message: *string, next: *string, urgent: *boolean }
    Check:
      allOf: [{ $ref: "#/components/schemas/Ruling" }]
      required: [flow, source, concerns, backups, warnings]
      properties:
        flow: *string
        source: *string
        oldest: *string
        position: *string
        newest: *string
        stale: { type: array, items: *string, description: "The keys that were left out, since no connector uses them" }
        concerns: { type: array, items: { $ref: "#/components/schemas/Concern" } }
        backups: { type: array, items: { $ref: "#/components/schemas/CheckedBackup" } }
        problem: { $ref: "#/components/schemas/Problem" }
        warnings: *strings
    CheckedBackup:
      allOf: [{ $ref: "#/components/schemas/Ruling" }]
      required: [name, created, position]
      properties: { name: *string, created: *time, position: *string }
    Timeline:
      required: [until, points, thinned, breaks]
      properties:
        from: { type: string, format: date-time, description: The time that since means }
        until: { type: string, format: date-time, description: Now }
        earlier: { $ref: "#/components/schemas/Point", description: The point that still held at from }
        points: { type: array, items: { $ref: "#/components/schemas/Point" } }
        thinned: { type: boolean, description: Some points were left out, to keep the answer small }
        breaks: { type: array, items: { $ref: "#/components/schemas/Break" } }
    Point:
      required: [time, position, entries, history_size, ddl, suspect]
      properties:
        time: *time
        position: *string
        entries: { type: [array, "null"], items: { $ref: "#/components/schemas/Entry" } }
        history_size: *integer
        ddl: { type: boolean, description: The history grew since the point before }
        heights:
          type: array
          items: { type: [number, "null"] }
          description: How high to draw each entry, or null where it has no position. Comparable only within one answer
        suspect: *boolean
    Break:
      required: [time, code, message, offset, before, since, changes]
      properties:
        time: *time
        code: *string
        message: *string
        offset: *string
        subjects: *strings
        new_key: *string
        stale: *strings
        before: { $ref: "#/components/schemas/Snapshot" }
        since: *time
        changes: *integer
        pinned: *string
        pin_due: { type: boolean, description: Some destination has yet to pin the last good backup before it }
        writer: { type: string, description: Set if the state before it is one that another host has seen }
        host: { type: string, description: The name of that host }
        successor: { type: string, description: The writer that was behind that state as it took over }
        record_lost: { type: boolean, description: "The other host's record was damaged, so the gate restores nothing" }
        ack: { properties: { time: *time, who: *string, reason: *string } }
        closed: *time
        closed_by: { enum: [ack, restore, reset, rename, seed] }
    AdoptRequest:
      properties:
        chain: { type: string, description: The id of a chain in the flow's destinations }
        former_name: { type: string, description: The name that the flow had }
        none: { type: boolean, description: Take nothing }
    Adopted:
      properties: { chain: *string, host: *string, flow: *string, offset: *string, position: *string, break: { $ref: "#/components/schemas/Problem" } }
    NextRequest:
      properties:
        count: { type: integer, minimum: 1, maximum: 1000, description: "How many to list; 1 if left out" }
        entry: { type: string, description: "A number or a connector's name, if several entries are live" }
    Next:
      required: [flow, source, key, position, transactions]
      properties:
        flow: *string
        source: *string
        key: *string
        position: *string
        transactions: { type: array, items: { $ref: "#/components/schemas/Transaction" }, description: "Fewer than count if the log ends, or if there is a problem" }
        problem: { $ref: "#/components/schemas/Problem" }
    Transaction:
      description: It never holds a row's values, or the text of a statement
      required: [position, tables, statements, delivered, uncounted]
      properties:
        position: { type: string, description: "Its GTID, the file and offset of its start, or the LSN of its end" }
        time: { type: string, format: date-time }
        tables: { type: array, items: { $ref: "#/components/schemas/TableRows" }, description: The rows that are not delivered yet }
        statements: { type: array, items: { $ref: "#/components/schemas/Statement" } }
        delivered: { type: integer, description: Its rows that the connector has passed already }
        uncounted: { type: boolean, description: "Some of it was too large or could not be decoded, so there may be more" }
        caveats: { type: array, items: *string, description: What else a move past it may skip }
    TableRows:
      required: [table, inserts, updates, deletes]
      properties: { table: *string, inserts: { type: integer }, updates: { type: integer }, deletes: { type: integer } }
    Statement:
      required: [kind, ddl]
      properties: { kind: *string, object: *string, ddl: { type: boolean, description: It may change a schema } }
    AckRequest:
      properties: { reason: *string, last_break: { type: string, format: date-time, description: "From its status; 409 if a later break is open" } }
    Answer:
      properties: { entry: *string, oldest: *string, newest: *string }
    Question:
      required: [connector, query, example_oldest, example_newest]
      properties: { connector: *string, query: *string, example_oldest: *string, example_newest: *string }
    Caller:
      required: [name, role, max_upload]
      properties: { name: { type: string, description: Empty for the shared token }, role: { enum: [viewer, operator] }, created: *time, max_upload: *integer }
    Upload:
      required: [id, size, expires]
      properties: { id: *string, size: *integer, expires: *time }
    Job:
      description: The work of one request, which goes on if its client goes away
      required: [id, action, who, started, bytes]
      properties:
        id: *string
        action: *string
        flow: *string
        target: { description: Set unless it is a flow of the config, properties: { connection: *string, file: *string, dir: *string, app_data: *string } }
        who: *string
        started: *time
        finished: *time
        bytes: { type: integer, description: Read and written so far }
        step: *string
        error: { $ref: "#/components/schemas/Problem" }
        total: { type: integer, description: The flows of a batch }
        ended: *integer
        failed: *integer
        results: { type: array, items: { $ref: "#/components/schemas/BatchItem" } }
    BatchRequest:
      required: [action]
      properties:
        action: { enum: [backup, pin, check, ack, restore], description: "A pin is of the newest good backup. A restore is of the last good state, and only of a flow that has lost something" }
        label: { type: string, description: Of a pin }
        reason: *string
        assume_stopped: *boolean
        allow_unavailable: *boolean
        stop: { type: boolean, description: For the flows that have a control }
        resume: *boolean
    BatchPlanRequest:
      allOf: [{ $ref: "#/components/schemas/BatchRequest" }]
      required: [flows]
      properties: { flows: *strings }
    BatchRunRequest:
      allOf: [{ $ref: "#/components/schemas/BatchRequest" }]
      required: [items]
      properties: { items: { type: array, items: { required: [flow], properties: { flow: *string, plan_id: *string } } } }
    BatchItem:
      required: [flow, state, summary, warnings]
      properties:
        flow: *string
        state: { enum: [risky, refused, ready, failed, done, nothing-to-do] }
        summary: *string
        warnings: *remarks
        error: { $ref: "#/components/schemas/Problem" }
        plan_id: { type: string, description: Holds the run to what the plan has shown }
        change: { type: string, description: The id of the restore that was made }
