package main

import (
	"bytes"
	"errors"
	"fmt"
	"syscall"
	"time"
)

const (
	agedTarget = 1.5 // times the cost of a new flow
	// watchedMoves is how often the offset moves while the daemon is measured, once in each moveGap.
	watchedMoves = 60
	moveGap      = 250 * time.Millisecond
)

// aged compares a flow that has a year behind it with a new one. It goes by CPU time, since the commands are brief.
func (b *bench) aged(dir string) error {
	young, err := newSite(dir+"/new", 1, smallSize)
	if err != nil {
		return err
	}
	old, err := newSite(dir+"/aged", 1, smallSize)
	if err != nil {
		return err
	}
	if err := old.age(b.cdckeep); err != nil {
		return err
	}
	if _, _, err := young.run(b.cdckeep, "backup"); err != nil {
		return err
	}

	fmt.Printf("\nA flow with %d changes, %d breaks, as many pinned backups, and a week of points a second\n", agedChanges, agedDays)
	often := *b
	often.rounds *= 3
	flow := old.flows[0]
	run := func(words ...string) func(*site) error {
		return func(s *site) error {
			_, _, err := s.run(append([]string{b.cdckeep}, words...)...)
			return err
		}
	}
	reset, prune := run("reset", flow, "--yes"), run("prune") // the daemon would have pruned the records of the changes
	// The changes come first: once the offset keeps moving, they are refused.
	for _, c := range []struct {
		title   string
		prepare func(*site) error
		command []string
	}{
		{"gate, after a reset", reset, []string{"gate", flow}},
		{"a change", reset, []string{"undo", flow, "--yes"}},
		{"status", prune, []string{"status"}},
		{"backup, nothing changed", nil, []string{"backup"}},
		{"backup, the offset moved", (*site).advance, []string{"backup"}},
		{"gate", (*site).advance, []string{"gate", flow}},
	} {
		on := func(name string, s *site) timedCommand {
			timed := timedCommand{name, s, nil, append([]string{b.cdckeep}, c.command...)}
			if c.prepare != nil {
				timed.prepare = func() error { return c.prepare(s) }
			}
			return timed
		}
		costs, err := often.compare("Aged: "+c.title, on("new", young), on("aged", old))
		if err != nil {
			return err
		}
		if c.command[0] != "undo" { // a change has no target, since it stores the whole record
			compareAged(costs[0], costs[1])
		}
	}
	return errors.Join(b.agedDaemon(young, old), b.agedListings(old))
}

func compareAged(young, old cost) {
	atMost("times the CPU time", old.cpu.Seconds()/young.cpu.Seconds(), agedTarget)
	atMost("times the memory", float64(old.memory)/float64(young.memory), agedTarget)
}

// agedDaemon runs a daemon on each site at once, from its start to its end.
func (b *bench) agedDaemon(young, old *site) error {
	fmt.Printf("\nAged: the daemon, while the offset moves %d times\n", watchedMoves)
	var costs [2]cost
	failures := make(chan error)
	for i, s := range []*site{young, old} {
		go func() {
			var err error
			costs[i], err = s.watchMoves(b.cdckeep)
			failures <- err
		}()
	}
	if err := errors.Join(<-failures, <-failures); err != nil {
		return err
	}
	printUsage("new", costs[0])
	printUsage("aged", costs[1])
	compareAged(costs[0], costs[1])
	return nil
}

func (s *site) watchMoves(cdckeep string) (cost, error) {
	daemon := s.command(cdckeep, "daemon")
	err := daemon.Start()
	if err != nil {
		return cost{}, err
	}
	for i := 0; i < watchedMoves && err == nil; i++ {
		time.Sleep(moveGap)
		err = s.advance()
	}
	if err := errors.Join(err, daemon.Process.Signal(syscall.SIGTERM), daemon.Wait()); err != nil {
		return cost{}, err
	}
	return usageOf(daemon.ProcessState), nil
}

func (b *bench) agedListings(s *site) error {
	fmt.Println("\nAged: listings, each with the caches deleted")
	flow := s.flows[0]
	for _, l := range []struct {
		command []string
		mark    string // occurs once for each element
		want    int
	}{
		{[]string{"log", flow}, "standard backup", agedChanges},
		{[]string{"log", flow, "--json"}, `"standard_backup"`, agedChanges},
		{[]string{"list", flow}, "pinned", agedDays},
		{[]string{"list", flow, "--json"}, `"pinned":true`, agedDays},
		{[]string{"list", flow, "--timeline"}, "\n", agedPoints},
		{[]string{"list", flow, "--timeline", "--json"}, `"history_size"`, agedPoints},
	} {
		if err := s.clear("state/cache"); err != nil {
			return err
		}
		listed := counter{mark: []byte(l.mark)}
		command := s.command(append([]string{b.cdckeep}, l.command...)...)
		command.Stdout = &listed
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
		if listed.count < l.want {
			return fmt.Errorf("%s has listed %d, not %d", command, listed.count, l.want)
		}
		spent := usageOf(command.ProcessState)
		printUsage(fmt.Sprint(l.command), spent)
		atMost("MiB", mebibytes(spent.memory), memoryTarget)
	}
	return nil
}

// A counter counts a mark in output that is too long to keep.
type counter struct {
	mark, tail []byte
	count      int
}

func (c *counter) Write(p []byte) (int, error) {
	c.tail = append(c.tail, p...)
	c.count += bytes.Count(c.tail, c.mark)
	c.tail = append(c.tail[:0], c.tail[max(0, len(c.tail)-len(c.mark)+1):]...)
	return len(p), nil
}
