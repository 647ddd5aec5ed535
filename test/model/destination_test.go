package model_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/cdckeep/cdckeep/internal/flow"
)

var errDown = errors.New("the destination is down")

// outside runs calls out of the bubble in which a step has its clock, since a real server needs the real time.
type outside struct {
	mu    sync.Mutex
	calls chan func()
	done  chan struct{}
}

func startOutside(ctx context.Context) *outside {
	o := &outside{calls: make(chan func()), done: make(chan struct{})}
	go func() {
		for {
			select {
			case call := <-o.calls:
				call()
				o.done <- struct{}{}
			case <-ctx.Done():
				return
			}
		}
	}()
	return o
}

// A watched destination is one host's way to a folder. It fails when told to, and reports every write.
type watched struct {
	flow.Destination
	index int
	host  *host
}

func (w watched) call(call func(ctx context.Context) error) (err error) {
	o := w.host.world.outside
	o.mu.Lock()
	defer o.mu.Unlock()
	if w.host.down[w.index] || w.host.dead {
		return errDown
	}
	o.calls <- func() { err = call(context.Background()) }
	<-o.done
	return err
}

// Properties leaves out the way to write that would pass Put by.
func (w watched) Properties() flow.DestinationProperties {
	properties := w.Destination.Properties()
	properties.PutAlike = nil
	return properties
}

func (w watched) Put(_ context.Context, name string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return w.call(func(ctx context.Context) error {
		if w.host.diesNow() {
			return errDown
		}
		if err := w.Destination.Put(ctx, name, bytes.NewReader(data)); err != nil {
			return err
		}
		w.host.stored(w.Location(name))
		w.host.diesNow()
		return nil
	})
}

func (w watched) Open(_ context.Context, name string) (opened flow.Blob, err error) {
	err = w.call(func(ctx context.Context) error {
		blob, err := w.Destination.Open(ctx, name)
		if err != nil {
			return err
		}
		defer blob.Close()
		data, err := io.ReadAll(io.NewSectionReader(blob, 0, blob.Stat().Size))
		opened = flow.NewBlob(bytes.NewReader(data), blob.Stat(), func() error { return nil })
		return err
	})
	return opened, err
}

func (w watched) List(context.Context) (objects []flow.Object, err error) {
	err = w.call(func(ctx context.Context) (err error) {
		objects, err = w.Destination.List(ctx)
		return err
	})
	return objects, err
}

func (w watched) Delete(_ context.Context, name string) error {
	return w.call(func(ctx context.Context) error {
		w.host.deleting(w.Location(name))
		return w.Destination.Delete(ctx, name)
	})
}

func (w watched) RemoveTempFiles(context.Context) error { return nil }

// stored and deleting hold every write to the rule that a host keeps to its own backups.
func (h *host) stored(location string) {
	w := h.world
	if zip, isPin := strings.CutSuffix(location, ".pin"); isPin && w.writers[zip] != h {
		w.fault("host %d has pinned %s, which is not its own", h.index, zip)
	}
	w.writers[location], w.touched = h, true
	h.written = append(h.written, location)
}

func (h *host) deleting(location string) {
	w := h.world
	if w.writers[location] != h {
		w.fault("host %d has deleted %s, which is not its own", h.index, location)
	}
	if w.writers[location+".pin"] != nil {
		w.fault("host %d has deleted %s, which is pinned", h.index, location)
	}
	w.deleted, w.touched = w.deleted+1, true
}
