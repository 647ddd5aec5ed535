package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/keyring"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/wire"
	"github.com/cdckeep/cdckeep/internal/words"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	// pipeMemory is how much of a piped zip is held in memory before it goes to a scratch file.
	pipeMemory    = 4 << 20
	writerTimeout = 2 * time.Second
	ageHeadSize   = 32
	maxPipedAge   = 18 << 30 // above the largest zip that is checked
)

var (
	errNoWriter = errors.New("it is a pipe that nothing writes to")
	errFolder   = errors.New("it is a folder")
)

func (a *app) validateCommand() *cobra.Command {
	var identity *string
	command := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check offset files, histories, backups, position JSON and topic dumps",
		Long: `Recognise each file by its content, and show what it holds and what is wrong
with it. One offset file is also judged with the histories that are named beside
it. A dump is Kafka Connect's offsets topic, as kcat or kafka-console-consumer
prints it with keys. "-" is standard input. It needs no config, but looks there
for the key of an encrypted backup unless --identity names one. Exits 1 if any
is invalid, or cannot be read.`,
		Example: "  cdckeep validate offsets.dat history.dat\n  echo '{\"lsn\":42}' | cdckeep validate -",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			for _, path := range paths {
				if err := refuseURL("validate", path); err != nil {
					return problem.Misuse("usage", "%w", err).Then("download it first, or pipe it to: cdckeep validate -")
				}
			}
			ctx := command.Context()
			given, err := readIdentity(ctx, *identity)
			if err != nil {
				return err
			}
			keys := sync.OnceValue(func() keyring.Keys { return a.keysFor(given) })
			reports := make([]validate.Report, len(paths))
			for i, path := range paths {
				if reports[i], err = a.validateFile(ctx, path, keys); err != nil {
					reports[i] = unreadableReport(path, err)
				}
				if cause := context.Cause(ctx); cause != nil {
					return cause
				}
			}
			judgeTogether(reports)
			var outcome error
			for _, report := range reports {
				if !report.Valid {
					outcome = errReported
				}
				if !a.json {
					a.printReport(report)
				} else if err := a.printJSON(report); err != nil {
					return err
				}
			}
			return outcome
		},
	}
	identity = identityFlag(command)
	return command
}

// keysFor returns the keys that were given, or else those of the config.
func (a *app) keysFor(given []*keyring.Source) keyring.Keys {
	if given != nil {
		return keyring.Join(given...)
	}
	loaded, err := wire.Load(a.configPath)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return keyring.Join(&keyring.Source{Current: keyring.Identity{Missing: cause}})
	}
	return keyring.Join(wire.Keys(loaded)...)
}

// judgeTogether adds to the report on an offset what its histories show, if there is one offset and they can be read again.
func judgeTogether(reports []validate.Report) {
	var offsets []*validate.Report
	var histories []io.Reader
	for i, report := range reports {
		switch report.Kind {
		case validate.KindOffset:
			offsets = append(offsets, &reports[i])
		case validate.KindHistory:
			file, _, err := disk.OpenRegular(report.File, 0)
			if err != nil {
				return
			}
			defer file.Close()
			if histories = append(histories, file); !report.Valid || keyring.IsEncrypted(file) {
				return
			}
		default:
		}
	}
	if len(offsets) == 1 && len(histories) > 0 && offsets[0].Valid && state.HoldsPosition(offsets[0].Entries) {
		verdict := validate.Judge(offsets[0].Entries, histories...)
		offsets[0].Findings, offsets[0].Valid = append(offsets[0].Findings, verdict.Beyond(offsets[0].Findings)...), verdict.Findings.Err() == nil
	}
}

// validateFile waits for a slow pipe, but not beyond a signal.
func (a *app) validateFile(ctx context.Context, path string, keys func() keyring.Keys) (validate.Report, error) {
	file := a.stdin
	if path != "-" {
		var err error
		if file, err = openInput(ctx, path); err != nil {
			return validate.Report{}, err
		}
		defer file.Close()
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return validateStored(path, work.ReaderAt(ctx, file), info.Size(), keys)
	}
	return work.Call(ctx, path, math.MaxInt64, func(ctx context.Context) (validate.Report, error) {
		return validateStream(ctx, path, file, keys)
	})
}

// validateStored checks what an encrypted file holds, and any other file as it is.
func validateStored(path string, file io.ReaderAt, size int64, keys func() keyring.Keys) (validate.Report, error) {
	if !keyring.IsEncrypted(file) {
		return validate.File(path, file, size), nil
	}
	plain, err := keys().Decrypt(path, file, size)
	if err != nil {
		return validate.Report{}, err
	}
	return validate.File(path, plain, plain.Size()), nil
}

// openInput gives up on a named pipe that has no writer, for which open would wait forever.
func openInput(ctx context.Context, path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return nil, errFolder
	case err != nil || info.Mode().Type() != fs.ModeNamedPipe:
		return os.Open(path)
	}
	file, err := work.Call(ctx, path, writerTimeout, func(context.Context) (*os.File, error) { return os.Open(path) })
	if err != nil && problem.From(err).Code == "not-answering" {
		err = errNoWriter
	}
	return file, err
}

func validateStream(ctx context.Context, path string, stream io.Reader, keys func() keyring.Keys) (validate.Report, error) {
	var scratch *os.File
	defer func() { _ = scratch.Close() }() // nil unless a large zip came
	hold := func(zip io.Reader) (io.ReaderAt, int64, error) {
		head, err := io.ReadAll(io.LimitReader(zip, pipeMemory))
		if err != nil || len(head) < pipeMemory {
			return bytes.NewReader(head), int64(len(head)), err
		}
		if scratch, err = disk.Scratch(os.TempDir()); err != nil {
			return nil, 0, err
		}
		size, err := io.Copy(scratch, io.MultiReader(bytes.NewReader(head), zip))
		return work.ReaderAt(ctx, scratch), size, err
	}
	buffered := bufio.NewReader(work.Reader(ctx, stream))
	head, _ := buffered.Peek(ageHeadSize) // the next read meets any error
	if !keyring.IsEncrypted(bytes.NewReader(head)) {
		return validate.Stream(path, buffered, hold), nil
	}
	held, size, err := hold(io.LimitReader(buffered, maxPipedAge)) // so nothing decrypted goes to a disk
	if err != nil {
		return validate.Report{}, err
	}
	return validateStored(path, held, size, keys)
}

func unreadableReport(path string, err error) validate.Report {
	finding := validate.Finding{Severity: validate.SeverityError, Code: "unreadable", Message: err.Error(), Hint: "name a file that you may read"}
	switch failure := problem.From(err); {
	case keyring.IsKeyProblem(failure):
		finding.Code, finding.Hint = failure.Code, keyring.HintFile
	case errors.Is(err, keyring.ErrDamaged):
		finding.Code, finding.Hint = "zip-damaged", "use another copy, or another backup"
	case errors.Is(err, fs.ErrNotExist):
		finding.Hint = "check the path; Debezium takes a missing offset for a first start"
	case errors.Is(err, errNoWriter):
		finding.Hint = "start the writer first, or name a file"
	case errors.Is(err, errFolder):
		finding.Hint = "name the files in it, or search it with: cdckeep init"
	}
	return validate.Report{File: path, Kind: validate.KindUnknown, Findings: validate.Findings{finding}}
}

func (a *app) printReport(r validate.Report) {
	verdict := "valid"
	if !r.Valid {
		verdict = "INVALID"
	}
	switch {
	case len(r.Findings) == 1 && keyring.IsKeyProblem(&problem.Error{Code: r.Findings[0].Code}):
		verdict = "NEEDS KEY"
	case r.Kind == validate.KindHistory:
		verdict += " history, " + words.Count(r.Records, "record")
	case r.Kind == validate.KindDump && r.Records > 0:
		verdict += fmt.Sprintf(" dump, %s from %s", words.Count(len(r.Entries), "entry"), words.Count(r.Records, "record"))
	case r.Kind == validate.KindUnknown:
	case r.Valid || len(r.Entries) > 0:
		verdict += fmt.Sprintf(" %s, %s", r.Kind, words.Count(len(r.Entries), "entry"))
	default:
		verdict += " " + string(r.Kind)
	}
	a.printf("%s: %s\n", oneLine(r.File), verdict)

	if m := r.Manifest; m != nil {
		if m.Format > 0 {
			a.printf("  %s\n", oneLine(fmt.Sprintf("%s backup of %s on %s, taken %s (%s)", m.Kind, m.Flow, m.Host, m.Created.Format(time.RFC3339), m.Reason)))
		}
		t := table{out: a.stdout, indent: "  "}
		for _, file := range m.Files {
			t.row(string(file.Role), file.Name, words.Size(file.Size), file.Path)
		}
		t.print()
	}
	a.printEntries(r.Entries)
	a.printFindings(r.Findings)
}
