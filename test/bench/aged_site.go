package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	agedDays    = 365 // each with a break, and the backup that it has pinned
	agedChanges = 20_000
	agedPoints  = 7 * 24 * 3600
	agedKept    = 58 // by the default retention
	year        = agedDays * 24 * time.Hour
)

// age gives the site's one flow a year of use, made from a real backup and a real change.
func (s *site) age(cdckeep string) error {
	flow := s.flows[0]
	for _, command := range [][]string{{cdckeep, "backup"}, {cdckeep, "edit", flow, "--set", "pos=1500", "--yes"}} {
		if _, _, err := s.run(command...); err != nil {
			return err
		}
	}
	home := statedir.Dir(s.path("state")).Flow(flow)
	log, err := audit.Read(home)
	if err != nil {
		return err
	}
	if err := errors.Join(ageLog(home, log[0]), ageBreaks(home, log[0]), ageTimeline(home, log[0]), s.ageBackups(home, log[0].Time)); err != nil {
		return err
	}
	if err := s.advance(); err != nil {
		return err
	}
	_, _, err = s.run(cdckeep, "backup")
	return err
}

// writeLines writes as it goes, because this program's memory counts towards that of the commands it runs.
func writeLines(path string, write func(add func(line any))) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	encoder := json.NewEncoder(w)
	write(func(line any) { err = errors.Join(err, encoder.Encode(line)) })
	return errors.Join(err, w.Flush(), file.Close())
}

type object = map[string]any

// ageLog puts a year of changes before the last. One in ten is a restore, and one in ten an undo.
func ageLog(home statedir.Home, last audit.Change) error {
	return writeLines(audit.Path(home), func(add func(any)) {
		for i := range agedChanges {
			intent := last.Intent
			if age := agedChanges - 1 - i; age > 0 {
				intent.ID, intent.Time = fmt.Sprintf("%012x", i), last.Time.Add(-year/agedChanges*time.Duration(age))
			}
			switch i % 10 {
			case 3:
				intent.Action = "restore"
			case 6:
				intent.Action, intent.Source, intent.Before, intent.After = "undo", fmt.Sprintf("%012x", i-1), last.After, last.Before
			}
			add(object{"format": 1, "intent": intent})
			add(object{"format": 1, "outcome": object{"id": intent.ID, "time": intent.Time, "result": audit.Done}})
		}
	})
}

// ageBreaks gives each day a break. Half have an ack, and a restore has closed the others.
func ageBreaks(home statedir.Home, last audit.Change) error {
	var breaks timeline.Breaks
	for day := range agedDays {
		at := last.Time.AddDate(0, 0, day-agedDays)
		b := timeline.Break{
			Time: at, Since: at.Add(-time.Second), Code: "went-backward", Message: "the position went backward", Offset: last.Before.Files[0].Path,
			Before: last.After, Changes: day * agedChanges / agedDays, Pinned: agedName(at),
		}
		if day%2 == 1 {
			b.Ack = &timeline.Acknowledgement{Time: at.Add(time.Minute), Who: "bench"}
		}
		breaks = append(breaks, b)
	}
	return writeLines(home.Path("breaks.json"), func(add func(any)) { add(object{"format": 1, "breaks": breaks}) })
}

// ageTimeline fills the week before the hour of the last change.
func ageTimeline(home statedir.Home, last audit.Change) (err error) {
	end, entry := last.Time.Truncate(time.Hour), last.Before.Entries[0]
	for start := end.Add(-agedPoints * time.Second); start.Before(end) && err == nil; start = start.Add(time.Hour) {
		err = writeLines(home.Path("timeline/"+start.Format("20060102T150405Z.jsonl")), func(add func(any)) {
			for at := start; at.Before(start.Add(time.Hour)); at = at.Add(time.Second) {
				entry.Value = fmt.Appendf(nil, `{"ts_sec":%d,"file":"binlog.000899","pos":%[1]d,"server_id":1}`, at.Unix())
				line := object{"format": 1, "time": at, "entries": []validate.Entry{entry}}
				if at.Equal(start) {
					line["offset"], line["files"] = last.Before.Files[0].Path, last.Before.Files[1:]
				}
				add(line)
			}
		})
	}
	return err
}

func agedName(at time.Time) string { return "aged_" + at.Format("20060102T150405Z") + ".zip" }

// ageBackups gives the first backup its older copies: a pinned one for each day, and those that retention keeps.
func (s *site) ageBackups(home statedir.Home, now time.Time) error {
	zips, _, err := s.zips("backups")
	if err != nil {
		return err
	}
	original, manifest, err := readBackup(zips[0])
	if err != nil {
		return err
	}
	store := func(at time.Time) string {
		manifest.Created, manifest.Name = at, agedName(at)
		path := filepath.Join(filepath.Dir(zips[0]), manifest.Name)
		err = errors.Join(err, writeCopy(path, original, manifest))
		return path
	}
	for i := range agedKept {
		store(now.Add(-time.Duration(i+1) * time.Minute))
	}
	logErr := writeLines(home.Path("pinned.jsonl"), func(add func(any)) {
		for day := range agedDays {
			at := now.AddDate(0, 0, day-agedDays)
			add(object{"format": 1, "pin": audit.Pin{Time: at, Action: "pin", Backup: agedName(at), Who: "bench"}})
			pinErr := writeLines(store(at)+".pin", func(add func(any)) { add(object{"format": 1, "label": "before a break", "created": at}) })
			err = errors.Join(err, pinErr)
		}
	})
	return errors.Join(err, logErr)
}
