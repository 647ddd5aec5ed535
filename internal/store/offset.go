package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/validate"
)

// An OffsetServer holds an offset as keys with their positions.
type OffsetServer interface {
	Server
	// Read returns one consistent view of what the connector would load.
	Read(ctx context.Context) (Offset, error)
	// Check fails with Unfit for what the server would not give back as it is. It writes nothing.
	Check(ctx context.Context, next Offset) error
	// Replace atomically puts next in place of what is there, if allow accepts that.
	Replace(ctx context.Context, next Offset, allow func(present Offset) error) error
}

// An Offset is entries, or else a fence, which the server keeps in a form that stops the connector's start.
type Offset struct {
	Entries []validate.Entry
	Fence   []byte
}

// IsFence reports whether text is what validate.Fence returns.
func IsFence(text []byte) bool {
	_, err := validate.DecodeOffset(text)
	finding, _ := err.(validate.Finding) //nolint:errorlint // it returns nothing else
	return finding.Code == "fenced"
}

// file returns the offset in Kafka's file form, or nil if it holds nothing.
func (o Offset) file() []byte {
	if entries, _ := KeepKeys(o.Entries); o.Fence == nil && len(entries) > 0 {
		return validate.EncodeOffset(entries)
	}
	return o.Fence
}

// KeepKeys is the flow.Normalizer of a server that holds any key as it is.
func KeepKeys(entries []validate.Entry) ([]validate.Entry, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e validate.Entry) bool { return e.Key == nil || e.Value == nil })
	slices.SortFunc(entries, func(a, b validate.Entry) int { return bytes.Compare(a.Key, b.Key) })
	return entries, nil
}

// NewOffset returns the store of an offset on a server.
func NewOffset(location string, server OffsetServer, normalize flow.Normalizer) flow.Store {
	return offsetStore{remote{location, server}, server, normalize}
}

type offsetStore struct {
	remote
	server    OffsetServer
	normalize flow.Normalizer
}

func (s offsetStore) Properties() flow.StoreProperties {
	return flow.StoreProperties{Fenceable: true, Limited: true, Normalize: s.normalize, Concerns: s.allConcerns}
}

func (s offsetStore) read(ctx context.Context) (present Offset, err error) {
	err = s.ask(ctx, "read", func(ctx context.Context) (err error) {
		present, err = s.server.Read(ctx)
		return err
	})
	return present, err
}

func (s offsetStore) Open(ctx context.Context) (io.ReadCloser, flow.Info, error) {
	present, err := s.read(ctx)
	if err != nil {
		return nil, flow.Info{}, err
	}
	return openFile(s.location, present.file())
}

func (s offsetStore) Stage(ctx context.Context, content flow.Content) (flow.Commit, error) {
	data, err := readAll(content)
	next := Offset{Fence: data}
	if err == nil && !IsFence(data) {
		next.Fence = nil
		next.Entries, err = decodeNormal(KeepKeys, data) // an undo brings back even what a plan would refuse
	}
	if err != nil {
		return nil, err
	}
	staged, err := s.read(ctx)
	if err == nil {
		err = s.ask(ctx, "write", func(ctx context.Context) error { return s.server.Check(ctx, next) })
	}
	if err != nil {
		return nil, err
	}
	allow := func(present Offset) error {
		if len(present.Entries) > 0 && !bytes.Equal(present.file(), staged.file()) {
			return flow.ErrWritten
		}
		return nil
	}
	return func(ctx context.Context) error {
		return s.write(ctx, func(ctx context.Context) error { return s.server.Replace(ctx, next, allow) })
	}, nil
}

func (s offsetStore) Remove(ctx context.Context) error {
	return s.write(ctx, func(ctx context.Context) error {
		return s.server.Replace(ctx, Offset{}, func(Offset) error { return nil })
	})
}

// allConcerns adds one that all these stores have: a connector loads every entry at its start, and writes them all back at each flush.
func (s offsetStore) allConcerns(ctx context.Context) ([]flow.Concern, error) {
	present, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	concerns, err := s.concerns(ctx)
	if names := connectorsOf(present.Entries); len(names) > 1 {
		concerns = append(concerns, flow.Concern{
			Code: "store-shared",
			Message: fmt.Sprintf("%s holds the positions of %s; connectors that share it overwrite each other's positions at each flush",
				s.location, strings.Join(names, " and ")),
			Next: "give each connector a key, table or ConfigMap of its own; reset an entry that is no longer used",
		})
	}
	return concerns, err
}

// connectorsOf counts the databases of one connector once.
func connectorsOf(entries []validate.Entry) (names []string) {
	for _, entry := range entries {
		var partition struct {
			Server   string `json:"server"`
			ServerID string `json:"server_id"`
		}
		_ = json.Unmarshal([]byte(entry.Partition()), &partition) // the name must then do
		names = append(names, fmt.Sprintf("%q", strings.TrimSuffix(entry.Name()+"/"+partition.Server+partition.ServerID, "/")))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
