import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  onFiles: (files: File[]) => void;
  compact: boolean;
}

/** Takes files from a picker, or dropped anywhere in the window: a near miss would otherwise replace the page. */
export function DropZone({ onFiles, compact }: Props) {
  const [hovering, setHovering] = useState(false);
  const zone = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    const listening = new AbortController();
    const onFileDrag = (type: "dragover" | "dragleave" | "drop", act: (files: FileList) => void) => {
      const listener = (event: DragEvent) => {
        // The validator stays mounted, but hidden, while the console is shown.
        if (!event.dataTransfer?.types.includes("Files") || !zone.current?.checkVisibility()) return;
        event.preventDefault();
        // CodeMirror would insert a dropped file's bytes as text.
        event.stopPropagation();
        act(event.dataTransfer.files);
      };
      addEventListener(type, listener, { capture: true, signal: listening.signal });
    };
    onFileDrag("dragover", () => setHovering(true));
    onFileDrag("dragleave", () => setHovering(false));
    onFileDrag("drop", (files) => {
      setHovering(false);
      onFiles([...files]);
    });
    return () => listening.abort();
  }, [onFiles]);

  function pick(input: HTMLInputElement) {
    onFiles([...(input.files ?? [])]);
    // Otherwise picking the same file again, after it has changed, would do nothing.
    input.value = "";
  }

  return (
    <section ref={zone} class="drop-zone" aria-label="Files" data-hovering={hovering} data-compact={compact}>
      <div>
        <h2>Drop offset files, schema histories or backups</h2>
        <p class="muted">Each is recognised by its content. Add two to compare their positions.</p>
      </div>
      <label class={compact ? "button" : "button primary"}>
        Choose files
        <input
          id="file-picker"
          type="file"
          multiple
          class="visually-hidden"
          onChange={(event) => pick(event.currentTarget)}
        />
      </label>
    </section>
  );
}
