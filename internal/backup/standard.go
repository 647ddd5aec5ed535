package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/cdckeep/cdckeep/internal/archive"
	"github.com/cdckeep/cdckeep/internal/backup/chain"
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/state"
	"github.com/cdckeep/cdckeep/internal/timeline"
	"github.com/cdckeep/cdckeep/internal/work"
	"github.com/cdckeep/cdckeep/validate"
)

// TakeStandard stores a state exactly as it is, however damaged, and reads it back.
// The caller holds the flow's lock.
//
// The zip is streamed, not spooled: the destination may be the only disk with room.
func TakeStandard(ctx context.Context, f *flow.Flow, to flow.Destination, present state.State, reason string) (name string, err error) {
	own := chain.Read(f)
	if err := own.Begin(f); err != nil {
		return "", err
	}
	past, _ := timeline.ReadRecent(f) // a damaged record must not stand in the way of a repair
	last := ReadLastRun(f)
	manifest := newManifest(f, own, KindStandard, reason, lineageOf(own, last, past))
	_, stale := timeline.SplitLive(f, present.Offset.Report.Entries)
	manifest.Suspect, manifest.Stale = len(manifest.Lineage.OpenBreaks) > 0, timeline.Keys(stale)
	var live []audit.File
	for _, part := range present.OtherParts {
		live = append(live, audit.File{Path: part.Location(), Size: part.Size}) // with no checksum, so each is read once more
	}
	zip := previousOfStandard(ctx, f, last.Capture.startsOf(live))
	previous := zip.open(live)
	name, err = putStandard(ctx, f, to, present, manifest, previous)
	// The copy of the last zip may have taken the room that this one needs.
	if zip.discard(); previous != nil && (errors.Is(err, archive.ErrNotContinued) || disk.IsFull(err)) {
		return putStandard(ctx, f, to, present, manifest, nil)
	}
	return name, err
}

func putStandard(ctx context.Context, f *flow.Flow, to flow.Destination, present state.State, manifest validate.Manifest, previous archive.Previous) (string, error) {
	return work.Call(ctx, to.Location(""), writeTimeout, func(ctx context.Context) (string, error) {
		objects, err := to.List(ctx)
		if err != nil {
			return "", err
		}
		var taken []string
		for _, object := range objects {
			taken = append(taken, object.Name)
		}
		for {
			name := f.Names.Standard(manifest.Created, taken)
			manifest := manifest
			manifest.Name = name
			written := state.NewHasher()
			var zip *archive.Writer
			err := putStream(ctx, to, name, func(w io.Writer) error {
				zip = archive.NewWriter(io.MultiWriter(written, w), manifest, previous)
				return writeAsFound(ctx, f, zip, present)
			})
			if err == nil {
				stored, err := readBack(ctx, to, name, 0, written.Sum())
				if err == nil {
					noteValid(f, to, stored, zip.Manifest, present.Offset)
				}
				return name, err
			}
			if !errors.Is(err, fs.ErrExist) {
				return "", err
			}
			taken = append(taken, name) // flows share the folder, and another was quicker
		}
	})
}

// noteValid spares the next listing to unpack and parse a large backup that was checked as it was written.
func noteValid(f *flow.Flow, in flow.Destination, stored flow.Object, manifest validate.Manifest, offset state.Offset) {
	known := infoFromManifest(stored, manifest)
	if manifest.Damaged || !offset.Found || known.Identity.HistorySize < largeFrom {
		return
	}
	cache := loadCache(f.Home.Dir, in.Location(""))
	cache.put(stored.Name, known.withVerdict(offset.Report.Entries, nil))
	cache.save()
}

func putStream(ctx context.Context, to flow.Destination, name string, write func(io.Writer) error) error {
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(<-work.Go(func() error { return write(w) })) }()
	return to.Put(ctx, name, r)
}

// ErrStateChanged means that a part no longer holds what it held when the state was read.
var ErrStateChanged = errors.New("the state changed while it was being read")

// quickFrom is the size from which a part is compressed quickly, since the connector stands still meanwhile.
const quickFrom = 64 << 20

func writeAsFound(ctx context.Context, f *flow.Flow, w *archive.Writer, present state.State) error {
	w.Manifest.SidecarsLeftOut = present.Omissions.Problem != nil
	for _, part := range present.Parts() {
		add := w.Add
		w.Quick = part.Size >= quickFrom
		if part.Role == validate.RoleHistory {
			add = func(part state.Part, r io.Reader) error {
				report, err := w.AddHistory(part, r)
				w.Manifest.Damaged = w.Manifest.Damaged || HistoryDamage(report) != nil
				return err
			}
		}
		now, err := part.Open(ctx, add)
		if err != nil {
			return err
		}
		if now.Found != part.Found || now.Found && w.File(part.Location()).SHA256 != part.SHA256 {
			return ErrStateChanged
		}
	}
	verdict, err := judgeZip(ctx, f, w, present.Offset)
	if err != nil {
		return err
	}
	w.Manifest.Damaged = w.Manifest.Damaged || present.Offset.Found && !present.Offset.Report.Valid || verdict.Findings.Err() != nil
	return w.Close()
}
