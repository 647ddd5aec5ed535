package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/validate"
)

// maxEditorRounds ends the loop with an "editor" that is a script, and alters the text every time.
const maxEditorRounds = 20

// editInEditor keeps the user's text in a file until it has been saved or found not worth keeping.
func (a *app) editInEditor(ctx context.Context, f *flow.Flow, flags *changeFlags, request service.ChangeRequest) error {
	if flags.Stop && f.Controller != nil && f.Guard.Status(ctx).State != flow.Stopped {
		return problem.Misuse("usage", "the position would move on while you type, so --stop does not go with the editor").
			Then("use --set, --position or --to, or stop the connector first")
	}
	noEditor := chosenEditor() == "" && !isTerminal(a.stdin)
	if noEditor && !request.TrimHistory {
		return problem.Misuse("usage", "no new position is given, and there is no terminal for an editor").Then("use --set, --position or --to")
	}
	entry, err := a.service.Editable(ctx, f, request)
	if err != nil {
		return err
	}
	if noEditor { // the history alone is trimmed
		request.Was, request.Position = new(string(entry.Value)), new(string(entry.Value))
		return a.runChange(ctx, f, flags, request)
	}
	if !flags.dryRun {
		// Refuse before the typing, not after it.
		if err = a.service.Admit(ctx, f, flags.Approval); err == nil && !flags.yes {
			err = a.canConfirm()
		}
		if err != nil {
			return err
		}
	}
	draft, err := os.CreateTemp("", "cdckeep-position-*.json")
	if err != nil {
		return err
	}
	_ = draft.Close()

	text, err := a.draftPosition(ctx, draft.Name(), entry)
	if err == nil {
		request.Was, request.Position = new(string(entry.Value)), new(string(text))
		err = a.runChange(ctx, f, flags, request)
	}
	if failure := problem.From(err); failure != nil && failure.Code != "no-change" && len(bytes.TrimSpace(text)) > 0 {
		return failure.With("your text is kept in %s", draft.Name())
	}
	_ = os.Remove(draft.Name())
	return err
}

// draftPosition reopens the editor until the text passes, or comes back as it went in.
func (a *app) draftPosition(ctx context.Context, path string, entry validate.Entry) ([]byte, error) {
	text := []byte(entry.Position().Indented() + "\n")
	var faults []string
	for range maxEditorRounds {
		// Remarks go below the text, so that the lines which they name stay where they are.
		var page bytes.Buffer
		page.Write(text)
		for _, remark := range append(faults, "Key: "+string(entry.Key), "Lines that begin with # are ignored. Quit without a change to give up.") {
			fmt.Fprintf(&page, "# %s\n", oneLine(remark))
		}
		if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
			return nil, err
		}
		if err := a.openEditor(ctx, path); err != nil {
			return nil, err
		}
		saved, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		before := text
		text = withoutRemarks(validate.DecodeText(saved))

		_, findings := entry.Revise(text, false)
		if findings.Err() == nil || change.IsNoChange(findings) || bytes.Equal(text, before) || len(bytes.TrimSpace(text)) == 0 {
			break
		}
		faults = nil
		for _, finding := range findings {
			faults = append(faults, fmt.Sprintf("%s: %v; %s", strings.ToUpper(string(finding.Severity)), finding, finding.Hint))
		}
	}
	return text, nil
}

func withoutRemarks(page []byte) []byte {
	text := []byte{}
	for line := range bytes.Lines(page) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			text = append(text, line...)
		}
	}
	return append(bytes.TrimRight(text, "\n"), '\n')
}

func chosenEditor() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")) }

func (a *app) openEditor(ctx context.Context, path string) error {
	editor := cmp.Or(chosenEditor(), "vi")
	// The shell splits it, since people set values such as "code --wait". Ctrl-C is the editor's to handle.
	command := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", editor+` "$1"`, "sh", path)
	command.Stdin, command.Stdout, command.Stderr = a.stdin, a.rawStderr, a.rawStderr
	if err := command.Run(); err != nil {
		return problem.Fail("editor-failed", "the editor %q failed, so nothing was changed: %w", editor, err).
			Then("set $EDITOR, or use --set or --position")
	}
	return nil
}
