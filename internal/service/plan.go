package service

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/validate"
)

// A Plan is a change that has been worked out but not made.
type Plan = change.Plan

// A ChangeRequest says what to change. Positions travel as text, so that no digit is lost.
type ChangeRequest struct {
	Action change.Action `json:"action"`
	Entry  *string       `json:"entry"`

	Position  *string  `json:"position"`
	AsWritten bool     `json:"as_written"`
	Was       *string  `json:"was"`
	To        string   `json:"to"`
	Set       []string `json:"set"`
	Unset     []string `json:"unset"`

	TrimHistory   bool `json:"trim_history"`
	RebaseHistory bool `json:"rebase_history"`
	HistoryOnly   bool `json:"history_only"`

	Connector     string `json:"connector"`
	ConnectorName string `json:"connector_name"`
	TopicPrefix   string `json:"topic_prefix"`
	Database      string `json:"database"`
	Envelope      string `json:"envelope"`
	Keep          string `json:"keep"`

	Backup   string `json:"backup"`
	LastGood bool   `json:"last_good"`
	At       string `json:"at"`
	Foreign  bool   `json:"foreign"`
	// File is a path on this host, so no request over the network may set it.
	File string            `json:"-"`
	Keys []*keyring.Source `json:"-"` // that decrypt File, in place of those of the config

	Change string `json:"change"` // the id of the one to undo

	avoidLaterDDL bool // for the gate, where nobody reads the plan's warning
}

// members lists what each action takes.
var members = map[change.Action][]string{
	change.ActionEdit:    {"entry", "position", "as_written", "was", "to", "set", "unset", "trim_history", "rebase_history"},
	change.ActionRestore: {"entry", "backup", "last_good", "at", "foreign", "connector_name", "trim_history"},
	change.ActionReset:   {"entry", "history_only"},
	change.ActionRename:  {"entry", "connector_name", "topic_prefix", "envelope", "keep"},
	change.ActionSeed:    {"connector", "connector_name", "topic_prefix", "database", "envelope", "position", "to"},
	change.ActionCompact: {},
	change.ActionUndo:    {"change"},
}

// Plan works out a change, and alters nothing. The plan must be closed.
func (s *Service) Plan(ctx context.Context, f *flow.Flow, q ChangeRequest) (*Plan, error) {
	entry, err := q.selector()
	if err = cmp.Or(err, q.checkMembers()); err != nil {
		return nil, err
	}
	switch q.Action {
	case change.ActionEdit:
		return change.Edit(ctx, f, change.EditRequest{
			Entry: entry, Set: q.Set, Unset: q.Unset, Position: bytesOf(q.Position), AsWritten: q.AsWritten,
			To: q.To, Was: bytesOf(q.Was), TrimHistory: q.TrimHistory, RebaseHistory: q.RebaseHistory,
		})
	case change.ActionRestore:
		return change.Restore(ctx, f, change.RestoreRequest{
			Backup: q.Backup, LastGood: q.LastGood, At: q.At, File: q.File, Keys: q.Keys, Foreign: q.Foreign, ConnectorName: q.ConnectorName,
			Entry: entry, TrimHistory: q.TrimHistory, AvoidLaterDDL: q.avoidLaterDDL,
		})
	case change.ActionReset:
		if q.HistoryOnly {
			return change.ResetHistory(ctx, f, entry)
		}
		return change.Reset(ctx, f, entry)
	case change.ActionRename:
		return change.Rename(ctx, f, change.RenameRequest{Entry: entry, ConnectorName: q.ConnectorName, TopicPrefix: q.TopicPrefix, Envelope: q.Envelope, Keep: q.Keep})
	case change.ActionSeed:
		return change.Seed(ctx, f, change.SeedRequest{
			Connector: q.Connector, ConnectorName: q.ConnectorName, TopicPrefix: q.TopicPrefix, Database: q.Database, Envelope: q.Envelope,
			Position: bytesOf(q.Position), To: q.To,
		})
	case change.ActionCompact:
		return change.Compact(ctx, f)
	default:
		return change.Undo(ctx, f, q.Change)
	}
}

func (q ChangeRequest) checkMembers() error {
	allowed, fits := members[q.Action]
	var given []string
	for field, value := range reflect.ValueOf(q).Fields() {
		name := field.Tag.Get("json")
		if !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0) && name != "action" && name != "-" && name != "" {
			given, fits = append(given, name), fits && slices.Contains(allowed, name)
		}
	}
	ways := slices.DeleteFunc([]bool{q.Position != nil, len(q.Set)+len(q.Unset) > 0, q.To != ""}, func(used bool) bool { return !used })
	if fits && (q.Action != change.ActionEdit || len(ways) == 1) {
		return nil
	}
	failure := problem.Misuse("bad-request", "the members of this request do not make one change").With("it has: %s", cmp.Or(strings.Join(given, ", "), "only its action"))
	switch {
	case allowed == nil:
		failure = failure.With("the actions are %s", slices.Sorted(maps.Keys(members)))
	case fits:
		failure = failure.With("edit takes one of position, to, and set with unset")
	default:
		failure = failure.With("%s takes: %s", q.Action, cmp.Or(strings.Join(allowed, ", "), "nothing"))
	}
	return failure.Then("see docs/openapi.yaml")
}

// Editable returns the entry that an edit would change.
func (s *Service) Editable(ctx context.Context, f *flow.Flow, q ChangeRequest) (validate.Entry, error) {
	entry, err := q.selector()
	if err != nil {
		return validate.Entry{}, err
	}
	return change.Editable(ctx, f, entry)
}

// selector refuses a blank entry, since an unset variable must not widen a change to every entry.
func (q ChangeRequest) selector() (string, error) {
	switch {
	case q.Entry == nil:
		return "", nil
	case strings.TrimSpace(*q.Entry) == "":
		return "", problem.Misuse("usage", "%s is blank", problem.Option("entry")).Then("name an entry, or leave it out to mean them all")
	}
	return *q.Entry, nil
}

func bytesOf(text *string) []byte {
	if text == nil {
		return nil
	}
	return append([]byte{}, *text...)
}
