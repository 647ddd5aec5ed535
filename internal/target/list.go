package target

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// ListConnections implements flow.Resolver.
func (e *Resolver) ListConnections() []flow.ConnectionItem {
	items := []flow.ConnectionItem{}
	for _, c := range e.Connections {
		target, _, err := e.resolveConnection(flow.Address{Connection: c.Name})
		item := flow.ConnectionItem{Name: c.Name, Flows: []string{}, Problem: problem.From(err)}
		for _, user := range c.Users {
			item.Flows = append(item.Flows, user.Name)
		}
		if err == nil {
			item.Offset = target.Offset.Location()
		}
		items = append(items, item)
	}
	return items
}

// ListFolders implements flow.Resolver.
func (e *Resolver) ListFolders() []flow.FolderItem {
	items := []flow.FolderItem{}
	for _, folder := range e.Folders {
		items = append(items, flow.FolderItem{AppData: folder.AppData, Path: folder.Path})
	}
	return items
}

// ListFiles implements flow.Resolver. It leaves out links that lead outside the folder.
func (e *Resolver) ListFiles(ctx context.Context, address flow.Address) ([]flow.FileItem, error) {
	folder, dir, err := e.locate(address)
	if err != nil {
		return nil, err
	}
	return work.Call(ctx, folder.Path, state.Timeout, func(ctx context.Context) ([]flow.FileItem, error) {
		if err := cmp.Or(e.CheckMount(dir), confine(dir, folder.Path)); err != nil {
			return nil, err
		}
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, problem.Misuse("folder-not-found", "%s does not exist", dir).Then("check app_data in the config")
		}
		known := e.knownOffsets(ctx)
		items := []flow.FileItem{}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.Type() == fs.ModeSymlink && confine(path, folder.Path) != nil {
				continue
			}
			if info, err := os.Stat(path); err == nil {
				item, isKnown := known[disk.Identify(path).Path]
				items = append(items, flow.FileItem{
					Name: entry.Name(), Folder: info.IsDir(), Size: info.Size(), Modified: info.ModTime().UTC(), Flow: item.Flow,
					Offset: info.Mode().IsRegular() && (checkName(entry.Name()) == nil || checkBare(entry.Name()) == nil && isKnown),
				})
			}
			work.Progress(ctx, 0)
		}
		realDir := disk.Identify(dir).Path
		for path, item := range known {
			if filepath.Dir(path) == realDir && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == filepath.Base(path) }) {
				items = append(items, flow.FileItem{Name: filepath.Base(path), Modified: item.Modified, Offset: true, Flow: item.Flow, Missing: true})
			}
		}
		slices.SortFunc(items, func(a, b flow.FileItem) int { return cmp.Compare(a.Name, b.Name) })
		return items, err
	})
}

// knownOffsets has, by their real paths, the offsets that have been changed or that the config names.
func (e *Resolver) knownOffsets(ctx context.Context) map[string]flow.FileItem {
	known := map[string]flow.FileItem{}
	homes, _ := e.StateDir.Files() // the folder is worth listing without them
	for _, home := range homes {
		log, _ := audit.ReadRecent(home)
		last, _ := log.Last()
		for _, file := range last.Before.Files {
			if file.Role == validate.RoleOffset {
				known[disk.Identify(file.Path).Path] = flow.FileItem{Modified: last.Finished}
			}
		}
	}
	for _, c := range e.readFileSets(ctx) {
		item := known[c.files[0].Path]
		if !c.connection {
			item.Flow = c.Name
		}
		known[c.files[0].Path] = item
	}
	return known
}
