package state

import (
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// AwaitingRecovery is the code of a history that is missing on purpose, for the connector to rebuild.
const AwaitingRecovery = "awaiting-recovery"

// awaitsRecovery reports whether a seed or a reset has left a position with no history, and nothing has brought one since.
func awaitsRecovery(f *flow.Flow, lastGood LastGood) bool {
	log, _ := audit.ReadRecent(f.Home) // with no log, no such change is known
	if last, _ := log.Last(); lastGood.Checked.After(last.Finished) {
		return false
	}
	for _, c := range audit.Standing(f.Home) {
		filled := 0
		for _, file := range c.After.Files {
			if file.Role == validate.RoleHistory && file.Size > 0 {
				filled++
			}
		}
		switch {
		case filled >= len(f.Histories) || !HoldsPosition(c.After.Entries) || lastGood.Checked.After(c.Finished):
			return false
		case c.Action == "seed" || c.Action == "reset" && slices.ContainsFunc(f.Histories, func(s flow.Store) bool { return slices.Contains(c.Scope, s.Location()) }):
			return true
		}
	}
	return false
}

func errAwaitingRecovery(f *flow.Flow) *problem.Error {
	return problem.Fail(AwaitingRecovery, "unprotected: the position has no schema history yet, and the connector must rebuild it").
		Then("start it once with snapshot.mode=recovery, or take the change back with: %s", f.Step("undo"))
}
