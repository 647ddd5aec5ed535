package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	largeSize = 100e6
	hugeSize  = 1e9
	smallSize = 200e3
	fleetSize = 1000
)

func (b *bench) backup(s *site, prepare func() error) timedCommand {
	return timedCommand{"cdckeep backup", s, prepare, []string{b.cdckeep, "backup"}}
}

func (b *bench) firstBackup(s *site) timedCommand {
	return b.backup(s, func() error { return s.clear("state", "backups") })
}

func (b *bench) snapshot(s *site, prepare func() error) timedCommand {
	return timedCommand{"restic backup", s, prepare, []string{b.restic, "backup", "--quiet", "data"}}
}

func (b *bench) firstSnapshot(s *site) timedCommand {
	return b.snapshot(s, func() error {
		if err := s.clear("repository", "restic-cache"); err != nil {
			return err
		}
		_, _, err := s.run(b.restic, "init")
		return err
	})
}

func (b *bench) zipEach(s *site) timedCommand {
	const script = `cd data && for flow in *; do "$0" -6 -q -j "../zips/$flow.zip" "$flow/offset.dat" "$flow/history.dat" || exit; done`
	prepare := func() error { return errors.Join(s.clear("zips"), os.Mkdir(s.path("zips"), 0o700)) }
	return timedCommand{"zip -6, once for each flow", s, prepare, []string{"sh", "-c", script, b.zip}}
}

func (b *bench) largeHistory(dir string) error {
	s, err := newSite(dir, 1, largeSize)
	if err != nil {
		return err
	}
	costs, err := b.compare("A: first backup of one flow with a 100 MB history", b.firstBackup(s), b.zipEach(s), b.firstSnapshot(s))
	if err != nil {
		return err
	}
	_, ours, err := s.zips("backups")
	if err != nil {
		return err
	}
	_, theirs, err := s.zips("zips")
	if err != nil {
		return err
	}
	fmt.Printf("  cdckeep's file has %d bytes and zip's %d, which is %.1f to 1\n", ours, theirs, largeSize/float64(theirs))
	atLeast("times as fast as zip", ratio(costs[1], costs[0]), 2)
	atLeast("times as fast as restic", ratio(costs[2], costs[0]), 1.8)
	atMost("percent larger than zip's file", 100*float64(ours-theirs)/float64(theirs), 10)

	if costs, err = b.compare("C: A again, only the offset changed", b.backup(s, s.advance), b.snapshot(s, nil)); err != nil {
		return err
	}
	atLeast("times as fast as restic", ratio(costs[1], costs[0]), 8)

	extend := func() error { return errors.Join(s.advance(), s.extendHistory(s.flows[0], uint64(s.rounds), 1)) }
	if _, err = b.compare("A again, with one more record in the history", b.backup(s, extend), b.snapshot(s, nil)); err != nil {
		return err
	}
	if err := s.expectBackups(1 + 2*b.rounds); err != nil {
		return err
	}

	gate := timedCommand{"cdckeep gate", s, extend, []string{b.cdckeep, "gate", s.flows[0]}}
	if costs, err = b.compare("A healthy gate, with a position and a record that no backup holds", gate); err != nil {
		return err
	}
	atMost("seconds", costs[0].wall.Seconds(), 0.3)
	return nil
}

func (b *bench) fleet(dir string) error {
	s, err := newSite(dir, fleetSize, smallSize)
	if err != nil {
		return err
	}
	costs, err := b.compare("B: first backup of 1,000 flows with 200 KB histories", b.firstBackup(s), b.zipEach(s), b.firstSnapshot(s))
	if err != nil {
		return err
	}
	atLeast("times as fast as zip", ratio(costs[1], costs[0]), 2.5)
	atLeast("times as fast as restic", ratio(costs[2], costs[0]), 1)

	if costs, err = b.compare("D: B again, nothing changed", b.backup(s, nil), b.snapshot(s, nil)); err != nil {
		return err
	}
	atLeast("times as fast as restic", ratio(costs[1], costs[0]), 7)

	if costs, err = b.compare("Status of 1,000 flows", timedCommand{"cdckeep status", s, nil, []string{b.cdckeep, "status"}}); err != nil {
		return err
	}
	atMost("seconds", costs[0].wall.Seconds(), 1)

	if costs, err = b.compare("E: B again, every offset changed", b.backup(s, s.advance), b.snapshot(s, nil)); err != nil {
		return err
	}
	atLeast("times as fast as restic", ratio(costs[1], costs[0]), 1.3)
	return s.expectBackups(fleetSize * (1 + b.rounds))
}

func (b *bench) hugeHistory(dir string) error {
	large, err := b.roundTrip(dir, "100 MB", largeSize)
	if err != nil {
		return err
	}
	huge, err := b.roundTrip(dir, "1 GB", hugeSize)
	if err != nil {
		return err
	}
	var pairs []timedCommand
	for i := range large {
		pairs = append(pairs, large[i], huge[i])
	}
	costs, err := b.compare("A at two sizes", pairs...)
	if err != nil {
		return err
	}
	atMost("restore of 100 MB, times as long as its backup", ratio(costs[len(costs)-2], costs[0]), 2)
	for i := 1; i < len(pairs); i += 2 {
		atMost(pairs[i].name+", MiB", mebibytes(costs[i].memory), memoryTarget)
		atMost(pairs[i].name+", times as long as at 100 MB", ratio(costs[i], costs[i-1]), 12)
	}
	return nil
}

// roundTrip is a first backup, its validation, and its restore over a state that has moved on.
func (b *bench) roundTrip(dir, label string, size int64) ([]timedCommand, error) {
	s, err := newSite(filepath.Join(dir, label), 1, size)
	if err != nil {
		return nil, err
	}
	flow := s.flows[0]
	moveOn := func() error { return errors.Join(s.advance(), s.extendHistory(flow, 0, 1)) }
	first := b.firstBackup(s)
	first.name = "backup of " + label
	return []timedCommand{
		first,
		{"validate of " + label, s, nil, []string{"sh", "-c", `exec "$0" validate backups/*/*.zip`, b.cdckeep}},
		{"restore of " + label, s, moveOn, []string{b.cdckeep, "restore", flow, "--last-good", "--yes"}},
	}, nil
}
