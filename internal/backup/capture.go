package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	// sidecarAttempts bounds the wait for sidecars to stop changing. Their format is
	// unknown to us, so that is the only test of a whole one that we have.
	sidecarAttempts = 3
)

// A capture is a live state, checked and zipped.
type capture struct {
	*archive.Writer
	zip            *archive.Spool
	warnings       []string
	sidecarChanged bool             // while it was read
	omissions      *state.Omissions // as observed, and with the sidecars that an attempt could not read
}

// captureState reads the other parts of an offset that has been read already.
// The order matters: a DDL reaches the history before any later offset is
// flushed, so a history read afterwards is never behind its offset.
func captureState(ctx context.Context, f *flow.Flow, offset state.Offset, manifest validate.Manifest, previous archive.Previous, omissions *state.Omissions) (*capture, error) {
	for attempt := 1; ; attempt++ {
		zip := archive.NewSpool(f.Home)
		c := &capture{Writer: archive.NewWriter(zip, manifest, previous), zip: zip, omissions: omissions}
		err := c.write(ctx, f, offset)
		if err == nil && (!c.sidecarChanged || attempt >= sidecarAttempts) {
			return c, nil
		}
		zip.Discard()
		if errors.Is(err, archive.ErrNotContinued) {
			previous = nil
		} else if err != nil && !errors.Is(err, errSidecarLeftOut) {
			return nil, err
		}
	}
}

func (c *capture) write(ctx context.Context, f *flow.Flow, offset state.Offset) error {
	if err := c.Add(offset.Part, bytes.NewReader(offset.Raw)); err != nil {
		return err
	}
	parts, unlisted := state.ListParts(ctx, f)
	for _, part := range parts {
		add := c.addSidecar
		if part.Role == validate.RoleHistory {
			add = c.addHistory
		}
		if err := add(ctx, part); err != nil {
			return err
		}
	}
	c.Manifest.SidecarsLeftOut = c.omissions.Problem != nil || unlisted.Problem != nil
	verdict, err := judgeZip(ctx, f, c.Writer, offset)
	if err != nil {
		return err
	}
	if verdict.Findings.Err() != nil {
		return state.VerdictProblem(f, verdict, ReadLastRun(f).LastGood(chain.Read(f)))
	}
	c.warnings = append(c.warnings, state.Warnings(verdict.Beyond(offset.Report.Findings))...)
	return c.Close()
}

func (c *capture) addHistory(ctx context.Context, part state.Part) error {
	var report validate.Report
	_, err := part.Open(ctx, func(part state.Part, r io.Reader) (err error) {
		report, err = c.AddHistory(part, &state.WholeLines{Source: r})
		return err
	})
	if err != nil {
		return err
	}
	if damage := HistoryDamage(report); damage != nil {
		return problem.Fail("history-invalid", "history %s: %w", part.Location(), damage).
			Then("stop the connector, then run: %s", problem.Step{Action: "restore", Target: []string{c.Manifest.Flow}, Options: []string{"last_good"}})
	}
	if report.Records == 0 {
		return nil
	}
	for _, finding := range report.Findings {
		c.warn("%s: %v", part.Location(), finding)
	}
	return nil
}

// errSidecarLeftOut starts a zip again, since a member cannot be taken back.
var errSidecarLeftOut = errors.New("a sidecar cannot be read")

func (c *capture) addSidecar(ctx context.Context, part state.Part) error {
	if c.omissions.Reason(part.Location()) != "" {
		return nil
	}
	before, err := part.Open(ctx, c.Add)
	if err != nil {
		if _, readErr := part.Read(ctx, nil); readErr != nil && c.omissions.Unreadable(ctx, part, readErr) {
			return errSidecarLeftOut
		}
		return err
	}
	after, _ := part.Stat(ctx) // what has taken its place is for the next run
	if after.Found && (after.Size != before.Size || !after.Modified.Equal(before.Modified)) {
		c.sidecarChanged = true
		c.warn("%s kept changing while it was copied; the copy may not be whole", part.Location())
	}
	return nil
}

func (c *capture) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func (c *capture) upload(entries []validate.Entry, last lastZip) upload {
	m := c.Manifest
	u := upload{
		Copy: Copy{Name: m.Name, Summary: Summary{Created: m.Created, Sequence: m.Lineage.Sequence, OffsetsOnly: m.OffsetsOnly}, Identity: Identity{Positions: entries}},
		zip:  c.zip, manifest: m,
	}
	if slices.EqualFunc(c.Histories, last.Histories, func(a, b archive.History) bool { return a.SHA256 == b.SHA256 }) {
		u.alike = alike{last.Name, c.HistoryBytes()}
	}
	return u
}

func newManifest(f *flow.Flow, own chain.Chain, kind, reason string, lineage validate.Lineage) validate.Manifest {
	return validate.Manifest{
		Format: validate.ManifestFormat, Flow: f.Name, Host: f.Host, Installation: own.Installation, Lineage: &lineage,
		Created: time.Now().UTC(), Kind: kind, Reason: reason, Offset: f.Offset.Location(),
		Files: []validate.ManifestFile{},
	}
}

// judgeZip says whether the connector would resume from what has been added, and notes a lack of history in the manifest.
func judgeZip(ctx context.Context, f *flow.Flow, w *archive.Writer, offset state.Offset) (validate.Verdict, error) {
	verdict, err := state.JudgeUpTo(ctx, f, offset.Report.Entries, w.Manifest.Stale, func(location string) int64 { return w.File(location).Size })
	w.Manifest.OffsetsOnly = verdict.LacksHistory()
	return verdict, err
}

// HistoryDamage returns the first error on some line. An empty history has none: it counts as missing.
func HistoryDamage(report validate.Report) error {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f validate.Finding) bool { return f.Code == "empty" }).Err()
}
