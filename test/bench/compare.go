package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// A timedCommand is a command, and the untimed work that comes before it.
type timedCommand struct {
	name    string
	site    *site
	prepare func() error
	command []string
}

// A cost is what one run took, or the medians of several with the highest memory.
type cost struct {
	wall, cpu        time.Duration
	fastest, slowest time.Duration
	memory           int64
}

// compare runs the commands in turn, round after round, so that a slow minute of the machine falls on all alike.
func (b *bench) compare(title string, commands ...timedCommand) ([]cost, error) {
	fmt.Printf("\n%s\n", title)
	runs := make([][]cost, len(commands))
	for range b.rounds {
		for i, c := range commands {
			if c.prepare != nil {
				if err := c.prepare(); err != nil {
					return nil, err
				}
			}
			syscall.Sync() // nobody pays for what another has left unwritten
			spent, _, err := c.site.run(c.command...)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], spent)
		}
	}
	costs := make([]cost, len(commands))
	for i, c := range commands {
		costs[i] = summarize(runs[i])
		printCost(c.name, costs[i])
	}
	return costs, nil
}

func (s *site) command(words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Dir = s.dir
	command.Env = append(os.Environ(), "CDCKEEP_CONFIG="+s.path("cdckeep.toml"),
		"RESTIC_REPOSITORY="+s.path("repository"), "RESTIC_CACHE_DIR="+s.path("restic-cache"), "RESTIC_PASSWORD=bench")
	return command
}

// run reports this program's own memory if that is more than the command's: Linux carries the peak across exec.
func (s *site) run(words ...string) (spent cost, output []byte, err error) {
	command := s.command(words...)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	start := time.Now()
	if output, err = command.Output(); err != nil {
		return cost{}, nil, fmt.Errorf("%s: %w\n%.2000s%.2000s", command, err, output, &complaints)
	}
	spent = usageOf(command.ProcessState)
	spent.wall = time.Since(start)
	return spent, output, nil
}

func usageOf(ended *os.ProcessState) cost {
	return cost{cpu: ended.UserTime() + ended.SystemTime(), memory: ended.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

func summarize(runs []cost) cost {
	by := func(measure func(cost) int64) []cost {
		return slices.SortedFunc(slices.Values(runs), func(a, b cost) int { return cmp.Compare(measure(a), measure(b)) })
	}
	walls := by(func(c cost) int64 { return int64(c.wall) })
	middle, last := len(runs)/2, len(runs)-1
	return cost{
		wall: walls[middle].wall, fastest: walls[0].wall, slowest: walls[last].wall,
		cpu:    by(func(c cost) int64 { return int64(c.cpu) })[middle].cpu,
		memory: by(func(c cost) int64 { return c.memory })[last].memory,
	}
}
