// Command bench times whole cdckeep commands beside Info-ZIP and restic, and
// prints how they stand against their targets. docs/reference/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A bench is one run of the program.
type bench struct {
	cdckeep, restic, zip string
	scratch              string
	rounds               int
}

type suite struct {
	name string
	run  func(b *bench, dir string) error
}

var suites = []suite{
	{"large", (*bench).largeHistory},
	{"fleet", (*bench).fleet},
	{"huge", (*bench).hugeHistory},
	{"compact", (*bench).compaction},
	{"idle", (*bench).idleDaemon},
	{"list", (*bench).sharedFolder},
	{"aged", (*bench).aged},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.cdckeep, "cdckeep", "bin/cdckeep", "the `program` to time")
	flag.StringVar(&b.restic, "restic", "restic", "restic 0.18's `program`")
	flag.StringVar(&b.zip, "zip", "zip", "Info-ZIP's `program`")
	flag.StringVar(&b.scratch, "dir", ".cache", "a `folder` with 8 GB free, on the kind of disk to be measured")
	flag.IntVar(&b.rounds, "rounds", 5, "how often each command is timed")
	keep := flag.Bool("keep", false, "leave the generated data, for profiling")
	flag.Parse()

	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if err := b.prepare(); err != nil {
		return err
	}
	if *keep {
		fmt.Println("data:", b.scratch)
	} else {
		defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	}
	for _, s := range chosen {
		if err := s.run(&b, filepath.Join(b.scratch, s.name)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func choose(wanted []string) ([]suite, error) {
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no suite %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(suites), func(s suite) bool { return len(wanted) > 0 && !slices.Contains(wanted, s.name) }), nil
}

func (b *bench) prepare() (err error) {
	for _, program := range []*string{&b.cdckeep, &b.restic, &b.zip} {
		if *program, err = exec.LookPath(*program); err != nil {
			return fmt.Errorf("%w; install it, or name it with a flag", err)
		}
		if *program, err = filepath.Abs(*program); err != nil {
			return err
		}
	}
	version, err := exec.Command(b.restic, "version").Output()
	if err != nil {
		return fmt.Errorf("restic version: %w", err)
	}
	fmt.Printf("%d cores, medians of %d rounds, %s", runtime.NumCPU(), b.rounds, version)
	if err := os.MkdirAll(b.scratch, 0o700); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp(b.scratch, "bench-"); err != nil {
		return err
	}
	b.scratch, err = filepath.Abs(b.scratch)
	return err
}
