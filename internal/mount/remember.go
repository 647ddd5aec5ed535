package mount

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// A reached is a folder on a mount, as one state_dir knows it.
type reached struct {
	stateDir      statedir.Dir
	folder        string
	mount, device uint64
}

// remembered has when the way to each reached was last noted. The system gives the number of a mount that has gone to the next.
var remembered sync.Map

const rememberedFor = 5 * time.Second

// Remember makes the mounts on the way to a path expected from now on. It does not create the state_dir.
func (e Expected) Remember(path string) {
	// Flows lie side by side, so most need look only as far as a folder that they share.
	var folders []reached
	var end identity
	for point := path; point != filepath.Dir(point); point = filepath.Dir(point) {
		own, err := identifyUnlinked(point)
		if isAbsent(err) && end.mount == 0 {
			continue
		}
		if end = cmp.Or(end, own); err != nil || own.mount != end.mount || own.device != end.device {
			break
		}
		if own.isFolder {
			folder := reached{e.StateDir, point, own.mount, own.device}
			if at, ok := remembered.Load(folder); ok && time.Since(at.(time.Time)) < rememberedFor {
				return
			}
			folders = append(folders, folder)
		}
	}
	if e.noteAll(path) {
		for _, folder := range folders {
			remembered.Store(folder, time.Now())
		}
	}
}

func (e Expected) noteAll(path string) (noted bool) {
	noted = true
	for _, route := range routes(path) {
		above, _ := identify("/")
		for _, point := range ancestors(route) {
			own, err := identify(point)
			if err != nil || !own.isFolder {
				break
			}
			// The note of a mount that holds the state_dir would go with it.
			if (own.device != above.device || own.mount != above.mount) && !within(string(e.StateDir), point) {
				noted = e.note(point, own) == nil && noted // a user who may only read must not fail here
			}
			above = own
		}
	}
	return noted
}

func (e Expected) note(point string, own identity) error {
	file, now := e.StateDir.Mount(point), note{point, own.device, own.inode}
	if seen, _ := readNote(file); seen == now {
		return nil
	}
	if mounted, err := leavesFileSystem(point); !mounted {
		return err
	}
	// Had it been mounted just now, the note would vouch for the folder beneath.
	if again, err := identify(point); err != nil || again != own {
		return err
	}
	text, err := json.Marshal(now)
	if err == nil {
		_, err = os.Stat(string(e.StateDir))
	}
	if err != nil {
		return err
	}
	return disk.Replace(file, append(text, '\n'))
}
