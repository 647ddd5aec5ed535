package api

import (
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/service"
	"github.com/cdckeep/cdckeep/internal/status"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

type description struct {
	Paths      map[string]map[string]any
	Components struct {
		Schemas map[string]struct {
			Properties map[string]any
			Required   []string
			AllOf      []map[string]string `yaml:"allOf"`
		}
	}
}

func readDescription(t *testing.T) (d description) {
	t.Helper()
	text, err := os.ReadFile("../../docs/openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &d))
	return d
}

func TestTheDescriptionHasExactlyOurRoutes(t *testing.T) {
	var described []string
	for path, operations := range readDescription(t).Paths {
		for method := range operations {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+path)
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(server{}.routes())), described)
}

var requestTypes = map[string]any{
	"BackupRequest": backupRequest{}, "PinRequest": pinRequest{}, "PruneRequest": pruneRequest{}, "AckRequest": service.AckRequest{}, "AdoptRequest": backup.AdoptRequest{},
	"PlanRequest": planRequest{}, "ChangeRequest": changeRequest{}, "NextRequest": service.NextRequest{}, "Answer": service.Answer{},
	"BatchPlanRequest": batchPlanRequest{}, "BatchRunRequest": batchRunRequest{},
}

var replyTypes = map[string]any{
	"Problem": problem.Error{}, "Step": problem.Step{}, "Remark": change.Remark{}, "Guard": flow.GuardStatus{}, "Finding": validate.Finding{},
	"Status": status.Flow{}, "Gate": status.Gate{}, "OtherWriter": backup.OtherWriter{}, "Detail": service.Detail{}, "File": status.File{},
	"Connection": flow.ConnectionItem{}, "Folder": flow.FolderItem{}, "FileItem": flow.FileItem{},
	"Backup": backup.Copy{}, "Listing": service.Listing{}, "BackupResult": backup.Result{}, "Verified": verifyReply{}, "Pruned": backup.Pruned{}, "PruneDecision": backup.PruneDecision{},
	"Plan": change.Plan{}, "EntryChange": change.EntryChange{}, "Timeline": timelineReply{}, "Point": timeline.Summary{}, "Break": timeline.Break{}, "Adopted": backup.Adopted{},
	"Ruling": flow.Assessment{}, "Concern": flow.Concern{}, "Check": service.CheckResult{}, "CheckedBackup": status.BackupVerdict{}, "Question": flow.Question{},
	"Next": service.NextResult{}, "Transaction": flow.Transaction{}, "TableRows": flow.TableRows{}, "Statement": flow.Statement{},
	"Move": validate.Move{}, "FileChange": change.FileChange{}, "ChangeResult": service.ChangeResult{}, "Snapshot": audit.Snapshot{}, "Change": change.Record{},
	"Caller": callerReply{}, "Upload": uploadReply{}, "Job": job{}, "BatchItem": service.BatchItem{},
}

// membersOf returns those of a schema and of the one that it extends.
func (d description) membersOf(name string) (all, required []string) {
	schema := d.Components.Schemas[name]
	for _, base := range schema.AllOf {
		all, required = d.membersOf(path.Base(base["$ref"]))
	}
	return slices.AppendSeq(all, maps.Keys(schema.Properties)), append(required, schema.Required...)
}

func TestTheDescriptionHasExactlyOurMembers(t *testing.T) {
	d := readDescription(t)
	for name, value := range requestTypes {
		ours, _ := members(reflect.TypeOf(value))
		described, _ := d.membersOf(name)
		assert.ElementsMatch(t, ours, described, name)
	}
	// The page's types come from the description, so a member that it calls required must never be left out.
	for name, value := range replyTypes {
		ours, always := members(reflect.TypeOf(value))
		described, required := d.membersOf(name)
		assert.ElementsMatch(t, ours, described, name)
		assert.ElementsMatch(t, always, required, "required in %s", name)
	}
}

func members(of reflect.Type) (all, always []string) {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	for field := range of.Fields() {
		switch name, omitted, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			more, moreAlways := members(field.Type)
			all, always = append(all, more...), append(always, moreAlways...)
		case name != "" && name != "-" && omitted == "":
			all, always = append(all, name), append(always, name)
		case name != "" && name != "-":
			all = append(all, name)
		}
	}
	return all, always
}
