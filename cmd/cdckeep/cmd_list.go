package main

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/words"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list FLOW",
		Short: "List a flow's backups, newest first",
		Long: `List a flow's automatic and standard backups, newest first. They are matched
to the flow by their content. One that is invalid cannot be restored, and one
that is archived must first be brought back by its service.`,
	}
	points := command.Flags().Bool("timeline", false, "list the recorded positions instead, which restore --at can return to")
	since := command.Flags().String("since", "", "with --timeline, only those after `TIME`")
	return a.onTarget(command, 0, 0, func(f *flow.Flow, _ []string) error {
		if *points {
			return a.listTimeline(command.Context(), f, *since)
		}
		if *since != "" {
			return problem.Misuse("usage", "--since goes with --timeline")
		}
		setGCPercent(leanGCPercent)
		listing := a.service.List(command.Context(), f)
		if listing.Unknown != nil {
			return listing.Unknown
		}
		if !a.json {
			a.printBackups(f.Name, listing.Backups)
		}
		a.warn(f.Name, listing.Warnings...)
		for _, failure := range listing.Problems {
			a.printProblem(f.Name, failure)
		}
		return a.finish(listing.Backups, len(listing.Problems) > 0)
	})
}

func (a *app) printBackups(name string, copies []backup.Copy) {
	if len(copies) == 0 {
		a.printf("%s has no backups\n", name)
		return
	}
	t := table{out: a.stdout}
	t.row("NAME", "KIND", "CREATED", "SIZE", "STATE", "HISTORY", "ENTRIES", "WHERE", "POSITION")
	for len(copies) > 0 {
		b := copies[0]
		alike := slices.IndexFunc(copies, func(c backup.Copy) bool {
			return path.Base(c.Location) != path.Base(b.Location) || c.Summary != b.Summary || c.Pinned != b.Pinned
		})
		if alike < 0 {
			alike = len(copies)
		}
		var places []string
		for _, c := range copies[:alike] {
			places = append(places, c.Destination)
		}
		history, entries, about := yesNo(b.History), strconv.Itoa(b.Entries), cmp.Or(b.Problem, b.Position)
		if b.Unread != nil && b.Position == "" {
			history, entries = "?", "?"
		} else if b.Archived {
			about = b.Position
		}
		t.row(path.Base(b.Location), b.Kind, formatTime(b.Created), words.Size(b.Size), backupState(b), history, entries, strings.Join(places, ","), about)
		copies = copies[alike:]
	}
	t.print()
}

func backupState(b backup.Copy) string {
	words := []string{"valid"}
	switch {
	case b.Archived:
		words[0] = "archived"
	case b.NeedsKey():
		words[0] = "NEEDS KEY"
	case b.Unread != nil:
		words[0] = "UNREADABLE"
	case !b.Valid:
		words[0] = "INVALID"
	}
	if b.OffsetsOnly {
		words = append(words, "offsets only")
	}
	if b.LeftOut {
		words = append(words, "sidecars left out")
	}
	if b.Suspect {
		words = append(words, "suspect")
	}
	if b.Undone {
		words = append(words, "undone")
	}
	if b.OtherChain {
		words = append(words, "other chain: host "+b.Host)
	}
	if b.Source != nil {
		words = append(words, "source: "+string(b.Source.Verdict)+" "+formatAge(b.Source.Checked))
	}
	if b.Pinned {
		words = append(words, strings.TrimSuffix("pinned: "+b.Pin, ": "))
	}
	return strings.Join(words, ", ")
}
