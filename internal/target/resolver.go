// Package target turns a flow, a connection or a file name into the state that it reaches,
// with every guard that covers it. It keeps the last two inside the data folders.
package target

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/statedir"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/layout"
)

// A Resolver implements flow.Resolver on local files.
type Resolver struct {
	Flows       []*flow.Flow
	Connections []Connection
	Folders     []Folder
	StateDir    statedir.Dir
	Host        string

	File       func(path string) flow.Store
	CheckMount func(path string) error                       // fails if the path lies beneath an absent mount
	Sidecars   func(patterns, except []string) flow.Sidecars // nil for no patterns
}

// A Connection is a connection of the config, as far as it resolves by itself.
type Connection struct {
	Name  string
	Flow  *flow.Flow // nil if not even its offset resolves
	Root  string     // the folder that it must stay in
	Users []*flow.Flow
	Err   error
}

// A Folder is the debezium_data of one app_data.
type Folder struct {
	AppData, Path string
	Default       bool
	Standard      flow.NamedDestination
	Names         layout.Names
	KeepStandard  int
}

// Guarded implements flow.Resolver.
func (e *Resolver) Guarded(ctx context.Context) func(*flow.Flow) (*flow.Flow, error) {
	all := sync.OnceValue(func() fileSets { return e.readFileSets(ctx) })
	return func(f *flow.Flow) (*flow.Flow, error) { return e.flowTarget(ctx, all(), f) }
}

// Resolve implements flow.Resolver.
func (e *Resolver) Resolve(ctx context.Context, address flow.Address) (*flow.Flow, error) {
	resolve := e.resolveFile
	if address.Connection != "" {
		resolve = e.resolveConnection
	}
	named, root, err := resolve(address)
	if err != nil {
		return nil, err
	}
	return work.Call(ctx, root, state.Timeout, func(ctx context.Context) (target *flow.Flow, err error) {
		if err := confine(named.Offset.Location(), root); err != nil {
			return nil, err
		}
		all := e.readFileSets(ctx)
		switch owners := all.ofOffset(disk.Identify(named.Offset.Location())); {
		case len(owners) > 0 && !owners[0].connection:
			if target, err = e.flowTarget(ctx, all, owners[0].Flow); err == nil {
				target.Whole = owners[0].Flow
			}
		case len(owners) == 0 && address.Connection == "" && checkName(address.File) != nil:
			return nil, checkName(address.File)
		default:
			target, err = e.unconfiguredTarget(ctx, all, *named, root)
			if err == nil {
				target.Address = address
			}
		}
		if err != nil {
			return nil, err
		}
		target.Destinations = nil
		return target, nil
	})
}

func (e *Resolver) resolveConnection(address flow.Address) (target *flow.Flow, root string, err error) {
	var names []string
	for _, c := range e.Connections {
		switch names = append(names, c.Name); {
		case c.Name != address.Connection:
		case c.Err == nil:
			return c.Flow, c.Root, nil
		case len(c.Users) == 1 && c.Root != "":
			return c.Users[0], c.Root, nil
		default:
			failure := problem.Misuse("connection-incomplete", "connection %q names no one file by itself", c.Name)
			for line := range strings.SplitSeq(c.Err.Error(), "\n") {
				failure = failure.With("%s", strings.TrimSpace(line))
			}
			for _, user := range c.Users {
				failure = failure.With("flow %s uses it", user.Name)
			}
			return nil, "", failure.Then("name a flow instead, or give the connection its own parameters")
		}
	}
	return nil, "", flow.NotFound("connection", address.Connection, names)
}

func (e *Resolver) resolveFile(address flow.Address) (target *flow.Flow, root string, err error) {
	if err := checkBare(address.File); err != nil {
		return nil, "", err
	}
	folder, dir, err := e.locate(address)
	if err != nil {
		return nil, "", err
	}
	offset := filepath.Join(dir, address.File)
	return &flow.Flow{
		Name:         address.File,
		Offset:       e.File(offset),
		Standard:     folder.Standard,
		Names:        folder.Names.For("file", offset),
		KeepStandard: folder.KeepStandard,
		Zone:         time.UTC,
		Host:         e.Host,
	}, folder.Path, nil
}

// locate returns the folder that an address means, and the subfolder in it.
func (e *Resolver) locate(address flow.Address) (folder Folder, dir string, err error) {
	i := slices.IndexFunc(e.Folders, func(f Folder) bool {
		return f.AppData == filepath.Clean(address.AppData) || address.AppData == "" && (f.Default || len(e.Folders) == 1)
	})
	if len(e.Folders) == 0 {
		return Folder{}, "", problem.Misuse("no-app-data", "the config has no app_data, so there is no debezium_data folder to look in").
			Then("set app_data, or add a flow for the file")
	}
	if i < 0 {
		failure := problem.Misuse("app-data-unclear", "say which of the config's app_data folders is meant")
		for _, folder := range e.Folders {
			failure = failure.With("%s", folder.AppData)
		}
		return Folder{}, "", failure.Then("add %s with one of them", problem.Option("app_data"))
	}
	if address.Dir != "" && (!filepath.IsLocal(address.Dir) || slices.Contains(strings.Split(address.Dir, "/"), "..")) {
		return Folder{}, "", problem.Misuse("outside-data-folder", "the subfolder %q is absolute or holds ..", address.Dir).
			Then("give a plain path below %s", e.Folders[i].Path)
	}
	return e.Folders[i], filepath.Join(e.Folders[i].Path, address.Dir), nil
}
