package main

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cdckeep": main})
}

// TestScripts runs testdata/*.txtar, which read like a manual.
func TestScripts(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // under nohup, which the scripts must not inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  exits,
			"offset": writeOffset,
			"glob":   glob,
			"await":  await,
			"zip":    writeZip,
			"agekey": writeAgeKey,
			"cut":    cutFile,
		},
	})
}

// exits CODE ARG... runs cdckeep, and demands that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("cdckeep", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// offset FILE [KEY VALUE]... writes an offset file, dated an hour back.
func writeOffset(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o750))
	ts.Check(os.WriteFile(path, flowtest.Entries(args[1:]...), 0o600))
	ts.Check(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

// zip ARCHIVE FILE... packs files as a person would, with no manifest.
func writeZip(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	archive := zip.NewWriter(file)
	for _, name := range args[1:] {
		member, err := archive.Create(name)
		ts.Check(err)
		_, err = member.Write([]byte(ts.ReadFile(name)))
		ts.Check(err)
	}
	ts.Check(errors.Join(archive.Close(), file.Close()))
}

// glob PATTERN COUNT [VARIABLE] demands that many matches, and names the last one's base name.
func glob(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	if strconv.Itoa(len(paths)) != args[1] {
		ts.Fatalf("%s matches %q, want %s", args[0], paths, args[1])
	}
	if len(args) > 2 {
		ts.Setenv(args[2], filepath.Base(paths[len(paths)-1]))
	}
}

// await PATTERN waits for a match.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if paths, _ := filepath.Glob(ts.MkAbs(args[0])); len(paths) > 0 {
			return
		}
	}
	ts.Fatalf("nothing came to match %s", args[0])
}
