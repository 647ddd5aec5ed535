package status

import (
	"cmp"
	"context"
	"time"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// A Detail is one flow's state as it is now.
type Detail struct {
	Flow         string            `json:"flow"`
	Offset       File              `json:"offset"`
	Histories    []File            `json:"histories"`
	Sidecars     []File            `json:"sidecars"`
	Valid        bool              `json:"valid"` // the offset is there, and has no error
	Entries      []validate.Entry  `json:"entries"`
	Stale        []string          `json:"stale,omitempty"` // the keys that no connector uses any more
	Findings     validate.Findings `json:"findings"`
	Steps        []problem.Step    `json:"steps,omitempty"` // those that the findings' hints name
	Guard        flow.GuardStatus  `json:"guard"`
	Destinations []string          `json:"destinations"`
	Interrupted  *problem.Error    `json:"interrupted,omitempty"` // if set, only an undo or a restore may follow
	StandardDir  string            `json:"standard_dir"`
}

// A File is one part of the state.
type File struct {
	Path     string    `json:"path"`
	Found    bool      `json:"found"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
}

// Show reads one flow's state, and asks its guard.
func Show(ctx context.Context, f *flow.Flow) (Detail, error) {
	offset, err := state.CurrentOffset(ctx, f)
	if err != nil {
		return Detail{}, err
	}
	others, err := work.Call(ctx, f.Offset.Location(), state.Timeout, func(ctx context.Context) ([]state.Part, error) {
		parts := state.OtherParts(ctx, f)
		var err error
		for i := 0; err == nil && i < len(parts); i++ {
			parts[i], err = measure(ctx, f, parts[i])
		}
		return parts, err
	})
	if err != nil {
		return Detail{}, err
	}

	detail := Detail{
		Flow: f.Name, Offset: fileOf(offset.Part), Histories: []File{}, Sidecars: []File{},
		Valid:    offset.Report.Valid,
		Entries:  append([]validate.Entry{}, offset.Report.Entries...),
		Findings: append(validate.Findings{}, offset.Report.Findings...),
		Guard:    f.Guard.Status(ctx), Destinations: []string{}, StandardDir: f.Standard.Location(""),
	}
	_, stale := timeline.SplitLive(f, offset.Report.Entries)
	if detail.Stale = timeline.Keys(stale); offset.Report.Valid && state.HoldsPosition(offset.Report.Entries) {
		detail.addHistoryFindings(ctx, f, offset)
	}
	if log, err := audit.ReadRecent(f.Home); err == nil && !f.Home.Changing() {
		detail.Interrupted = Interrupted(f, log)
	}
	for _, part := range others {
		if part.Role == validate.RoleHistory {
			detail.Histories = append(detail.Histories, fileOf(part))
		} else {
			detail.Sidecars = append(detail.Sidecars, fileOf(part))
		}
	}
	for _, destination := range f.Destinations {
		detail.Destinations = append(detail.Destinations, destination.Location(""))
	}
	return detail, nil
}

// measure reads a part only if neither its store nor the timeline knows its size.
func measure(ctx context.Context, f *flow.Flow, part state.Part) (state.Part, error) {
	part, err := part.Stat(ctx)
	if err != nil || !part.Found || !part.Store.Properties().Records {
		return part, err
	}
	if part.Size = timeline.SizeOf(f, part); part.Size > 0 {
		return part, nil
	}
	return part.Read(ctx, nil)
}

func (d *Detail) addHistoryFindings(ctx context.Context, f *flow.Flow, offset state.Offset) {
	verdict, err := judge(ctx, f, offset, d.Stale)
	if failure := cmp.Or(problem.From(err), state.VerdictProblem(f, verdict, backup.ReadLastRun(f).LastGood(chain.Read(f)))); failure != nil {
		d.Findings = append(d.Findings, validate.Finding{Severity: validate.SeverityError, Code: failure.Code, Message: failure.Message, Hint: failure.Next})
		d.Steps = failure.Advice("").Steps
		return
	}
	d.Findings = append(d.Findings, verdict.Beyond(offset.Report.Findings)...)
}

func fileOf(part state.Part) File {
	return File{Path: part.Location(), Found: part.Found, Size: part.Size, Modified: part.Modified}
}
