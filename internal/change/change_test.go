package change_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/store/file"
	"github.com/cdckeep/cdckeep/validate"
)

// movedOn returns a flow that has been backed up and has changed in every part since, and its files then and now.
func movedOn(t *testing.T) (f *flow.Flow, then, now map[string]string) {
	t.Helper()
	f = flowtest.New(t)
	flowtest.Write(t, flowtest.Sidecar(f, "old.snapshot"), []byte("old"))
	backUp(t, f)
	then = flowtest.Files(t, f)

	flowtest.Write(t, f.Offset, flowtest.Offset(900))
	flowtest.Write(t, f.Histories[0], append([]byte(then["history.dat"]), flowtest.Record(500, "DROP TABLE orders")...))
	flowtest.Write(t, flowtest.Sidecar(f, "new.snapshot"), []byte("new"))
	require.NoError(t, os.Remove(flowtest.Sidecar(f, "old.snapshot").Location()))
	return f, then, flowtest.Files(t, f)
}

func backUp(t *testing.T, f *flow.Flow) backup.Result {
	t.Helper()
	result, err := backup.Take(t.Context(), f, backup.Options{})
	require.NoError(t, err)
	return result
}

// planned takes the results of a planning function, and fails the test on an error.
func planned(t *testing.T) func(*change.Plan, error) *change.Plan {
	return func(plan *change.Plan, err error) *change.Plan {
		t.Helper()
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, plan.Close()) })
		return plan
	}
}

func lastGood(t *testing.T, f *flow.Flow) *change.Plan {
	t.Helper()
	return planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true}))
}

func undo(t *testing.T, f *flow.Flow) *change.Plan {
	t.Helper()
	return planned(t)(change.Undo(t.Context(), f, ""))
}

func apply(t *testing.T, plan *change.Plan) change.Result {
	t.Helper()
	result, err := plan.Apply(t.Context(), change.Options{Who: "tester"})
	require.NoError(t, err)
	return result
}

func failToApply(t *testing.T, plan *change.Plan, options change.Options) *problem.Error {
	t.Helper()
	_, err := plan.Apply(t.Context(), options)
	require.Error(t, err)
	return problem.From(err)
}

func warnings(plan *change.Plan) (codes []string) {
	for _, remark := range plan.Warnings {
		codes = append(codes, remark.Code)
	}
	return codes
}

func TestRestoreAndUndoGoBackAndForth(t *testing.T) {
	f, then, now := movedOn(t)
	result := apply(t, lastGood(t, f))
	assert.Equal(t, then, flowtest.Files(t, f))
	assert.FileExists(t, result.Standard)

	apply(t, undo(t, f))
	assert.Equal(t, now, flowtest.Files(t, f))
	apply(t, undo(t, f))
	assert.Equal(t, then, flowtest.Files(t, f))
}

func TestRestoreOverADamagedOrLostState(t *testing.T) {
	f, then, _ := movedOn(t)
	flowtest.Write(t, f.Offset, []byte("garbage"))
	flowtest.Write(t, f.Histories[0], []byte(`{"torn`))
	damaged := flowtest.Files(t, f)
	standard := apply(t, lastGood(t, f)).Standard
	assert.Equal(t, then, flowtest.Files(t, f))

	_, err := change.Restore(t.Context(), f, change.RestoreRequest{Backup: filepath.Base(standard)})
	assert.Equal(t, "backup-invalid", problem.From(err).Code)
	apply(t, undo(t, f))
	assert.Equal(t, damaged, flowtest.Files(t, f), "undo puts back the bytes, valid or not")

	require.NoError(t, os.RemoveAll(filepath.Dir(f.Offset.Location())))
	standard = apply(t, lastGood(t, f)).Standard
	assert.Equal(t, then, flowtest.Files(t, f))
	_, err = change.Restore(t.Context(), f, change.RestoreRequest{Backup: filepath.Base(standard)})
	assert.Equal(t, "backup-empty", problem.From(err).Code)
	apply(t, undo(t, f))
	assert.Empty(t, flowtest.Files(t, f), "and the absences")
}

func TestRestoreWritesAHistoryOnlyIfBothSidesHaveOne(t *testing.T) {
	f, then, now := movedOn(t)
	histories := f.Histories
	f.Histories = nil
	apply(t, lastGood(t, f))
	assert.Equal(t, then["offset.dat"], flowtest.Files(t, f)["offset.dat"])
	assert.Equal(t, now["history.dat"], flowtest.Files(t, f)["history.dat"])

	offsetsOnly := backUp(t, f)
	f.Histories = histories
	apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{Backup: offsetsOnly.Name})))
	assert.Equal(t, now["history.dat"], flowtest.Files(t, f)["history.dat"])
}

func TestOneEntryOfASharedFile(t *testing.T) {
	const billing = `["billing",{"server":"billing"}]`
	at := func(pos string) string { return `{"file":"bin.000001","pos":` + pos + `}` }
	f := flowtest.New(t)
	other := flowtest.Sidecar(f, "billing.history")
	f.Histories = append(f.Histories, other)
	record := []byte(`{"source":{"server":"billing"},"position":` + at("4") + `,"ddl":"CREATE TABLE b (id INT)"}` + "\n")
	flowtest.Write(t, other, record)
	flowtest.Write(t, f.Offset, flowtest.Entries(billing, at("10"), flowtest.Key, at("20")))
	backUp(t, f)
	history := flowtest.Files(t, f)["history.dat"]
	flowtest.Write(t, f.Offset, flowtest.Entries(billing, at("11"), flowtest.Key, at("21")))
	flowtest.Write(t, other, append(record, record...))
	neighbour := string(record) + string(record)

	apply(t, planned(t)(change.Reset(t.Context(), f, "shop")))
	assert.Equal(t, map[string]string{
		"offset.dat": string(flowtest.Entries(billing, at("11"))), "billing.history": neighbour,
	}, flowtest.Files(t, f))

	apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{LastGood: true, Entry: "2"})))
	assert.Equal(t, map[string]string{
		"offset.dat": string(flowtest.Entries(billing, at("11"), flowtest.Key, at("20"))), "billing.history": neighbour, "history.dat": history,
	}, flowtest.Files(t, f))
}

func TestRefusals(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*testing.T, *flow.Flow)
		options   change.Options
		code      string
	}{
		"running, whatever is assumed": {func(_ *testing.T, f *flow.Flow) { f.Guard = flowtest.Guard(flow.Running) }, change.Options{AssumeStopped: true}, "running"},
		"unknown":                      {func(_ *testing.T, f *flow.Flow) { f.Guard = flowtest.Guard(flow.Unknown) }, change.Options{}, "unknown"},
		"moved since the plan":         {func(t *testing.T, f *flow.Flow) { flowtest.Write(t, f.Offset, flowtest.Offset(901)) }, change.Options{}, "changed-meanwhile"},
		"a new sidecar":                {func(t *testing.T, f *flow.Flow) { flowtest.Write(t, flowtest.Sidecar(f, "third.snapshot"), nil) }, change.Options{}, "changed-meanwhile"},
		"a history of the same size and time": {func(t *testing.T, f *flow.Flow) {
			path := f.Histories[0].Location()
			was, err := os.Stat(path)
			require.NoError(t, err)
			flowtest.Write(t, f.Histories[0], make([]byte, was.Size()))
			require.NoError(t, os.Chtimes(path, was.ModTime(), was.ModTime()))
		}, change.Options{}, "changed-meanwhile"},
		"flushed since the plan": {func(t *testing.T, f *flow.Flow) {
			require.NoError(t, os.WriteFile(f.Offset.Location(), flowtest.Offset(900), 0o600))
		}, change.Options{}, "running"},
		"another change is at work": {func(t *testing.T, f *flow.Flow) {
			unlock, err := f.Home.LockToChange(t.Context())
			require.NoError(t, err)
			t.Cleanup(unlock)
		}, change.Options{}, "busy"},
	} {
		t.Run(name, func(t *testing.T) {
			f, _, _ := movedOn(t)
			plan := lastGood(t, f)
			tc.meanwhile(t, f)
			before := flowtest.Files(t, f)
			failure := failToApply(t, plan, tc.options)
			assert.Equal(t, tc.code, failure.Code)
			assert.Equal(t, problem.Refused, failure.Kind)
			assert.Equal(t, before, flowtest.Files(t, f))
		})
	}
}

// hooked runs a function in place of each commit of a store.
type hooked struct {
	file.Store
	commit func(proceed func() error) error
}

func (h hooked) Stage(ctx context.Context, content flow.Content) (flow.Commit, error) {
	commit, err := h.Store.Stage(ctx, content)
	return func(ctx context.Context) error { return h.commit(func() error { return commit(ctx) }) }, err
}

func hook(store *flow.Store, commit func(proceed func() error) error) {
	*store = hooked{file.Store((*store).Location()), commit}
}

func TestTheHistoryChangesOnlyBehindTheFence(t *testing.T) {
	f, _, _ := movedOn(t)
	var offsetThen string
	hook(&f.Histories[0], func(commit func() error) error {
		offsetThen = flowtest.Files(t, f)["offset.dat"]
		return commit()
	})
	apply(t, lastGood(t, f))
	assert.Equal(t, string(validate.Fence("orders")), offsetThen)
}

func TestAnErrorRollsBack(t *testing.T) {
	for name, fault := range map[string]func() error{
		"a failed write":       func() error { return syscall.EIO },
		"a write that is lost": func() error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			f, _, now := movedOn(t)
			hook(&f.Histories[0], func(func() error) error { return fault() })
			failure := failToApply(t, lastGood(t, f), change.Options{})
			assert.Contains(t, failure.Explain(), "the state is as it was")
			assert.Equal(t, now, flowtest.Files(t, f))
			log, err := audit.Read(f.Home)
			require.NoError(t, err)
			assert.Equal(t, audit.RolledBack, log[0].Outcome)
		})
	}
}

func TestAnErrorAfterTheConnectorStartedStopsAndReports(t *testing.T) {
	f, _, now := movedOn(t)
	history := f.Histories[0]
	hook(&f.Histories[0], func(commit func() error) error {
		f.Guard = flowtest.Guard(flow.Running)
		return errors.Join(commit(), syscall.EIO)
	})
	assert.Equal(t, "interrupted", failToApply(t, lastGood(t, f), change.Options{}).Code)
	assert.Equal(t, string(validate.Fence("orders")), flowtest.Files(t, f)["offset.dat"])

	f.Guard, f.Histories[0] = flowtest.Guard(flow.Stopped), history
	_, err := change.Reset(t.Context(), f, "")
	assert.Equal(t, "interrupted", problem.From(err).Code)
	plan := undo(t, f)
	assert.NotContains(t, warnings(plan), "moved-since")
	apply(t, plan)
	assert.Equal(t, now, flowtest.Files(t, f))
}

func TestAConnectorThatStartsDuringTheChangeIsReported(t *testing.T) {
	f, _, _ := movedOn(t)
	hook(&f.Histories[0], func(commit func() error) error {
		f.Guard = flowtest.Guard(flow.Running)
		return commit()
	})
	assert.Equal(t, "raced", failToApply(t, lastGood(t, f), change.Options{}).Code)
}

func TestNoChangeWithoutAStandardBackup(t *testing.T) {
	f, then, now := movedOn(t)
	require.NoError(t, os.WriteFile(f.Standard.Location(""), []byte("a file is in the way"), 0o600))
	assert.Equal(t, "standard-failed", failToApply(t, lastGood(t, f), change.Options{}).Code)
	assert.Equal(t, now, flowtest.Files(t, f))

	_, err := lastGood(t, f).Apply(t.Context(), change.Options{Standard: flowtest.Folder("", t.TempDir())})
	require.NoError(t, err)
	assert.Equal(t, then, flowtest.Files(t, f))
}

func TestARestoreThatClearsAPositionWarnsOfTheFirstStart(t *testing.T) {
	const billing, position = `["billing",{"file":"a"}]`, `{"position":1}`
	kept := validate.Entry{Key: []byte(`["stock",{"file":"b"}]`), Value: []byte(position)}
	for name, tc := range map[string]struct {
		stored []validate.Entry
		entry  string
	}{
		"absent":             {[]validate.Entry{kept}, ""},
		"cleared":            {[]validate.Entry{{Key: []byte(billing)}, kept}, ""},
		"cleared and chosen": {[]validate.Entry{{Key: []byte(billing)}, kept}, "billing"},
	} {
		t.Run(name, func(t *testing.T) {
			f := flowtest.New(t)
			flowtest.Write(t, f.Offset, validate.EncodeOffset(tc.stored))
			saved := backUp(t, f)
			flowtest.Write(t, f.Offset, flowtest.Entries(billing, position, string(kept.Key), position))
			plan := planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{Backup: saved.Name, Entry: tc.entry}))
			assert.Equal(t, []string{"entry-dropped"}, warnings(plan))
		})
	}
}

// interrupting is a destination in which a signal comes as a backup is opened.
type interrupting struct {
	flow.Destination
	signal func()
}

func (d interrupting) Open(ctx context.Context, name string) (flow.Blob, error) {
	d.signal()
	return d.Destination.Open(ctx, name)
}

func TestASignalIsNoVerdictOnABackup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := flowtest.New(t)
		name := backUp(t, f).Name
		ctx, signal := context.WithCancel(t.Context())
		defer signal()
		f.Destinations[0].Destination = interrupting{f.Destinations[0].Destination, signal}
		_, err := change.Restore(ctx, f, change.RestoreRequest{Backup: name})
		assert.Equal(t, context.Canceled.Error(), problem.From(err).Explain())
		synctest.Wait() // for the read that was left behind
	})
}
