package change_test

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/change"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

// A folder is that of a flow's state.
type folder struct {
	t *testing.T
	f *flow.Flow
}

func newFolder(t *testing.T) (folder, *flow.Flow) {
	f := flowtest.New(t)
	return folder{t, f}, f
}

func (d folder) path(name string) string { return flowtest.Sidecar(d.f, name).Location() }

func (d folder) write(name, content string) {
	flowtest.Write(d.t, flowtest.Sidecar(d.f, name), []byte(content))
}

func (d folder) link(name, to string) {
	require.NoError(d.t, os.RemoveAll(d.path(name)))
	require.NoError(d.t, os.Symlink(to, d.path(name)))
}

func (d folder) moveOn() { flowtest.Write(d.t, d.f.Offset, flowtest.Offset(900)) }

// describe returns, by name, a small file's content, a link's text, or else the type and size.
func (d folder) describe() map[string]string {
	entries, err := os.ReadDir(d.path("."))
	require.NoError(d.t, err)
	all := map[string]string{}
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(d.t, err)
		text, path := fmt.Append(nil, info.Mode().Type(), info.Size()), d.path(entry.Name())
		if to, notLink := os.Readlink(path); notLink == nil {
			text = []byte("-> " + to)
		} else if info.Mode().IsRegular() && info.Size() < 1<<20 {
			text, err = os.ReadFile(path)
			require.NoError(d.t, err)
		}
		all[entry.Name()] = string(text)
	}
	return all
}

// requireRoundTrip restores, undoes, resets and undoes. It returns what the reset had left.
func (d folder) requireRoundTrip(restored map[string]string) (left map[string]string) {
	t, now := d.t, d.describe()
	apply(t, lastGood(t, d.f))
	require.Equal(t, restored, d.describe(), "after the restore")
	apply(t, undo(t, d.f))
	require.Equal(t, now, d.describe(), "after its undo")
	apply(t, planned(t)(change.Reset(t.Context(), d.f, "")))
	left = d.describe()
	require.NotContains(t, left, "offset.dat")
	apply(t, undo(t, d.f))
	require.Equal(t, now, d.describe(), "after the undo of a reset")
	return left
}

func warningsOf(plan *change.Plan) string { return fmt.Sprint(plan.Warnings) }

func TestLinkToAnotherSidecarGoesBackToWhereItLed(t *testing.T) {
	for name, moveOn := range map[string]func(folder){
		"its file changed":  func(d folder) { d.write("1.snapshot", "changed") },
		"it leads on":       func(d folder) { d.write("2.snapshot", "two"); d.link("latest.snapshot", "2.snapshot") },
		"it is absolute":    func(d folder) { d.link("latest.snapshot", d.path("1.snapshot")) },
		"it is a loop":      func(d folder) { d.link("latest.snapshot", "a.snapshot") },
		"its file has gone": func(d folder) { require.NoError(d.t, os.Remove(d.path("1.snapshot"))) },
		"they changed places": func(d folder) {
			require.NoError(d.t, os.Rename(d.path("1.snapshot"), d.path("latest.snapshot")))
			d.link("1.snapshot", "latest.snapshot")
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, f := newFolder(t)
			d.write("1.snapshot", "one")
			d.link("latest.snapshot", "1.snapshot")
			d.link("a.snapshot", "./latest.snapshot")
			assert.Empty(t, backUp(t, f).Warnings)
			then := d.describe()
			d.moveOn()
			moveOn(d)
			assert.Empty(t, d.requireRoundTrip(then))

			require.NoError(t, os.RemoveAll(d.path(".")))
			apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{Backup: backup.ReadLastRun(f).Backup})))
			assert.Equal(t, then, d.describe(), "in a lost folder")
		})
	}
}

func TestTimelineKeepsLinksAndNames(t *testing.T) {
	d, f := newFolder(t)
	d.write("caf\xe9.snapshot", "one")
	d.link("latest.snapshot", "caf\xe9.snapshot")
	backUp(t, f)
	d.moveOn()
	seen, err := timeline.Observe(t.Context(), f)
	require.NoError(t, err)
	assert.False(t, seen.FilesMoved)
	then := d.describe()

	require.NoError(t, os.RemoveAll(d.path(".")))
	apply(t, planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{At: time.Now().Format(time.RFC3339Nano)})))
	assert.Equal(t, then, d.describe())
}

// handMade returns a zip of the flow's offset and history, and of some sidecars. Content that begins with "-> " makes a link.
func (d folder) handMade(sidecars map[string]string) change.RestoreRequest {
	file, err := os.Create(filepath.Join(d.t.TempDir(), "state.zip"))
	require.NoError(d.t, err)
	defer file.Close()
	w, state := zip.NewWriter(file), d.describe()
	sidecars["offset.dat"], sidecars["history.dat"] = state["offset.dat"], state["history.dat"]
	for name, content := range sidecars {
		header := &zip.FileHeader{Name: name}
		content, link := strings.CutPrefix(content, "-> ")
		if link {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		member, err := w.CreateHeader(header)
		require.NoError(d.t, err)
		_, err = io.WriteString(member, content)
		require.NoError(d.t, err)
	}
	require.NoError(d.t, w.Close())
	return change.RestoreRequest{File: file.Name()}
}

func TestBackupThatHoldsALinkAsACopyLeavesItALink(t *testing.T) {
	d, f := newFolder(t)
	d.write("1.snapshot", "one")
	d.link("latest.snapshot", "1.snapshot")
	then, request := d.describe(), d.handMade(map[string]string{"1.snapshot": "one", "latest.snapshot": "one"})
	d.moveOn()
	d.write("1.snapshot", "changed")
	apply(t, planned(t)(change.Restore(t.Context(), f, request)))
	assert.Equal(t, then, d.describe())
}

func TestBackupCannotBringALinkOutOfTheSidecars(t *testing.T) {
	d, f := newFolder(t)
	then, request := d.describe(), d.handMade(map[string]string{"a.snapshot": "-> ../b.snapshot", "b.snapshot": "-> offset.dat"})
	d.moveOn()
	plan := planned(t)(change.Restore(t.Context(), f, request))
	assert.Contains(t, warningsOf(plan), "not one of the flow's sidecars")
	apply(t, plan)
	assert.Equal(t, then, d.describe())
}

func TestLinksToAFileElsewhereAreFollowedOnce(t *testing.T) {
	d, f := newFolder(t)
	elsewhere, _ := newFolder(t)
	elsewhere.write("real", "one")
	d.link("a.snapshot", elsewhere.path("real"))
	d.link("b.snapshot", elsewhere.path("real"))
	taken := backUp(t, f)
	assert.Contains(t, fmt.Sprint(taken.Warnings), "b.snapshot is another name for "+d.path("a.snapshot"))
	then, thenElsewhere := d.describe(), elsewhere.describe()
	d.moveOn()
	elsewhere.write("real", "changed")

	d.requireRoundTrip(then)
	assert.Equal(t, "changed", elsewhere.describe()["real"])
	plan := planned(t)(change.Restore(t.Context(), f, change.RestoreRequest{Backup: taken.Name}))
	assert.Contains(t, fmt.Sprint(plan.Notes), "a.snapshot is a link, so this changes "+elsewhere.path("real"))
	apply(t, plan)
	assert.Equal(t, thenElsewhere, elsewhere.describe())
}

func TestHardLinkedSidecars(t *testing.T) {
	d, f := newFolder(t)
	d.write("a.snapshot", "one")
	require.NoError(t, os.Link(d.path("a.snapshot"), d.path("b.snapshot")))
	require.NoError(t, os.Link(d.path("offset.dat"), d.path("offset.snapshot")))
	backUp(t, f)
	then := d.describe()
	d.moveOn()
	d.write("a.snapshot", "changed")
	assert.Empty(t, d.requireRoundTrip(then))
}

// oddities each put something at x.snapshot that is no file of its own.
var oddities = map[string]func(folder){
	"a folder":     func(d folder) { d.write("x.snapshot/inside", "kept") },
	"a named pipe": func(d folder) { require.NoError(d.t, syscall.Mkfifo(d.path("x.snapshot"), 0o600)) },
	"a socket": func(d folder) {
		d.t.Chdir(d.path(".")) // its path must be short
		listener, err := net.Listen("unix", "x.snapshot")
		require.NoError(d.t, err)
		d.t.Cleanup(func() { _ = listener.Close() })
	},
	"a link to nothing":          func(d folder) { d.link("x.snapshot", "gone/file") },
	"a link to nothing, by file": func(d folder) { d.link("x.snapshot", "offset.dat/file") },
	"a loop of links":            func(d folder) { d.link("x.snapshot", "y"); d.link("y", "x.snapshot") },
	"a folder, by a link":        func(d folder) { d.link("x.snapshot", "..") },
	"another name, of offset":    func(d folder) { d.link("x.snapshot", "offset.dat") },
	"another name, of history":   func(d folder) { d.link("x.snapshot", d.path("history.dat")) },
	"another name, of a sidecar": func(d folder) { d.link("x.snapshot", "y"); d.link("y", "1.snapshot") },
}

func TestOddSidecarIsNamedAndLeftAlone(t *testing.T) {
	for name, create := range oddities {
		oddity, _, _ := strings.Cut(name, ",")
		t.Run(name, func(t *testing.T) {
			d, f := newFolder(t)
			d.write("1.snapshot", "one")
			backUp(t, f)
			create(d)
			assert.Contains(t, fmt.Sprint(backUp(t, f).Warnings), "x.snapshot is "+oddity, "though nothing else has changed")
			then := d.describe()
			d.moveOn()
			d.write("1.snapshot", "changed")
			assert.Contains(t, warningsOf(lastGood(t, f)), "x.snapshot is "+oddity)
			assert.Equal(t, then["x.snapshot"], d.requireRoundTrip(then)["x.snapshot"])
		})
		t.Run(name+" has taken a place", func(t *testing.T) {
			d, f := newFolder(t)
			d.write("1.snapshot", "one")
			d.write("x.snapshot", "was a file")
			backUp(t, f)
			require.NoError(t, os.Remove(d.path("x.snapshot")))
			create(d)
			want := d.describe()
			d.moveOn()
			assert.Contains(t, warningsOf(lastGood(t, f)), "x.snapshot is left as it is")
			d.requireRoundTrip(want)
		})
	}
}

func TestBrokenLinksAmongSidecarsAreNamedAndKept(t *testing.T) {
	d, f := newFolder(t)
	d.link("dangling.snapshot", "gone.snapshot")
	d.link("loop.snapshot", "loop.snapshot")
	warnings := fmt.Sprint(backUp(t, f).Warnings)
	assert.Contains(t, warnings, "dangling.snapshot is a link to nothing")
	assert.Contains(t, warnings, "loop.snapshot is a loop of links")
	then := d.describe()
	d.moveOn()
	d.requireRoundTrip(then)
}

func TestSidecarNamesKeepTheirBytes(t *testing.T) {
	d, f := newFolder(t)
	names := []string{"caf\xe9", "caf\xe8", "caf\ufffd", "caf%E9", `caf\xe9`, "caf_xe9", "two\nlines", `..\up`, "c:", "A", "a", " ", "", "._a", strings.Repeat("n", 246), strings.Repeat("\xe9", 246)}
	for _, name := range names {
		d.write(name+".snapshot", "first "+name)
	}
	backUp(t, f)
	assert.True(t, backUp(t, f).Unchanged)
	then := d.describe()
	d.moveOn()
	for _, name := range names[1:] {
		d.write(name+".snapshot", "second "+name)
	}
	require.NoError(t, os.Rename(d.path(names[0]+".snapshot"), d.path("new\xff.snapshot")))
	assert.Empty(t, d.requireRoundTrip(then))
}

// faultySidecars lets a fault strike x.snapshot after it has been listed.
type faultySidecars struct {
	flow.Sidecars
	fault func() error // of a read
}

func (s faultySidecars) List(ctx context.Context) ([]flow.Sidecar, error) {
	all, err := s.Sidecars.List(ctx)
	if i := slices.IndexFunc(all, func(s flow.Sidecar) bool { return filepath.Base(s.Location()) == "x.snapshot" }); i >= 0 {
		all[i].Store = faultySidecar{all[i].Store, s.fault}
	}
	return all, err
}

type faultySidecar struct {
	flow.Store
	fault func() error
}

func (s faultySidecar) Open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	if err := s.fault(); err != nil {
		return io.NopCloser(io.MultiReader(strings.NewReader("part"), iotest.ErrReader(err))), flow.Info{}, nil
	}
	return s.Store.Open(ctx)
}

func TestSidecarThatFailsOrVanishesWhileItIsRead(t *testing.T) {
	for _, sound := range []int{0, 1} { // reads: the timeline makes the first, and the capture the second
		for _, vanishes := range []bool{false, true} {
			t.Run(fmt.Sprint(sound, vanishes), func(t *testing.T) {
				d, f := newFolder(t)
				d.write("1.snapshot", "one")
				d.write("x.snapshot", "x")
				reads := 0
				f.Sidecars = faultySidecars{f.Sidecars, func() error {
					if reads++; reads <= sound {
						return nil
					} else if vanishes {
						return os.RemoveAll(d.path("x.snapshot"))
					}
					return syscall.EIO
				}}
				if _, err := backup.Take(t.Context(), f, backup.Options{}); vanishes {
					require.NoError(t, err)
				} else {
					require.Equal(t, "sidecar-unreadable", problem.From(err).Code)
				}
				then := d.describe()
				d.moveOn()
				d.write("1.snapshot", "changed")
				d.requireRoundTrip(then)
			})
		}
	}
}
