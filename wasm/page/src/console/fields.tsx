import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { visible } from "../format.ts";

interface FieldProps {
  label: ComponentChildren;
  hint?: string | undefined;
  value: string;
  onChange: (value: string) => void;
  /** Takes the focus as its dialog opens. */
  first?: boolean;
}

export function TextField({ label, hint, value, onChange, first, examples }: FieldProps & { examples?: string[] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        id={id}
        type="text"
        data-start={first || undefined}
        list={examples && `${id}-examples`}
        aria-describedby={hint && `${id}-hint`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {examples && (
        <datalist id={`${id}-examples`}>
          {examples.map((example) => (
            <option key={example} value={example} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** Each choice is a value and its name. */
export function ChoiceField({ label, value, onChange, choices }: FieldProps & { choices: [string, string][] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {choices.map(([choice, name]) => (
          <option key={choice} value={choice}>
            {visible(name)}
          </option>
        ))}
      </select>
    </div>
  );
}

interface TickProps {
  label: string;
  hint?: string | undefined;
  value: boolean;
  onChange: (ticked: boolean) => void;
}

export function Tick({ label, hint, value, onChange }: TickProps) {
  return (
    <label class="choice">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

/** Asks for a phrase that cannot be typed by habit. */
export function Confirmation({ phrase, ...field }: { phrase: string } & Omit<FieldProps, "label">) {
  const label = (
    <>
      Type <code>{visible(phrase)}</code> to confirm
    </>
  );
  return <TextField label={label} {...field} />;
}

export function Reason(field: Omit<FieldProps, "label">) {
  return <TextField label="Reason, for the audit log (optional)" {...field} />;
}
