import "./validator.css";

import { useCallback, useState } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { useUnsavedWarning } from "../components/unsaved.ts";
import { engine } from "../engine.ts";
import { type Candidate, Comparison } from "./comparison.tsx";
import { DropZone } from "./drop-zone.tsx";
import { FileCard } from "./file-card.tsx";
import { useFileChecks } from "./file-checks.ts";
import { Judgement } from "./judgement.tsx";
import { PasteCard } from "./paste-card.tsx";
import { typingPause } from "./position-edit.tsx";

export function Validator() {
  const { checks, add, remove } = useFileChecks();
  const [text, setText] = useState("");
  const checkText = useCallback(async () => (text.trim() ? engine.checkText(text) : undefined), [text]);
  const pasted = useAnswer(checkText, typingPause);
  useUnsavedWarning(text.trim() !== "");

  const candidates: Candidate[] = checks.flatMap(({ id, label, report }) =>
    report && report.kind !== "history" && report.kind !== "unknown" ? [{ id: String(id), label, report }] : [],
  );
  if (pasted.value) candidates.push({ id: "pasted", label: "Pasted JSON", report: pasted.value });

  return (
    <div class="validator">
      <div class="validator-intro">
        <h1>Validator</h1>
        <p class="muted">
          Check, compare and correct Debezium and Kafka Connect state. It all happens in this browser; nothing is
          uploaded.
        </p>
      </div>
      <PasteCard text={text} onChange={setText} check={pasted} />
      <div class="stack files">
        <DropZone onFiles={add} compact={checks.length > 0} />
        <Judgement checks={checks} />
        {candidates.length > 1 && <Comparison candidates={candidates} />}
        {checks.map((check) => (
          <FileCard key={check.id} check={check} onRemove={() => remove(check)} />
        ))}
      </div>
    </div>
  );
}
