package wire

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/destination/dir"
	"github.com/cdckeep/cdckeep/internal/destination/encrypted"
	"github.com/cdckeep/cdckeep/internal/flow"
)

func buildDestination(c config.Destination, flowName string, local localFiles) flow.NamedDestination {
	open := func(flowName string) flow.Destination {
		d := destinationDriver(c).Open(c, flowName)
		if c.Access != nil && c.Access.Missing != nil { // its client would fall back on credentials that nobody named
			return unusable{d, c.Access.Missing}
		}
		if config.URLScheme(c.URL) == "" {
			d = dir.OnMounts(d, local.Expected)
		}
		return encrypted.New(d, keysOf(c))
	}
	return flow.NamedDestination{Name: c.Name, Destination: open(flowName), OfFlow: open}
}

// addSiblings has all the flows of a destination share one look at its other folders.
func addSiblings(fleet *flow.Fleet) {
	configured := func(name string) bool {
		_, found := slices.BinarySearchFunc(fleet.Flows, name, func(f *flow.Flow, name string) int { return strings.Compare(f.Name, name) })
		return found
	}
	looks := map[string]func() []flow.Sibling{} // by the folder that holds them all
	for _, f := range fleet.Flows {
		for i, d := range f.Destinations {
			root := path.Dir(d.Location(""))
			if looks[root] == nil {
				looks[root] = backup.Siblings(d, configured)
			}
			f.Destinations[i].Siblings = looks[root]
		}
	}
}

// unusable stands in for a destination whose secret is missing, so that the flow's other destinations carry on.
type unusable struct {
	flow.Destination
	reason error
}

func (u unusable) Put(context.Context, string, io.Reader) error    { return u.reason }
func (u unusable) Open(context.Context, string) (flow.Blob, error) { return nil, u.reason }
func (u unusable) List(context.Context) ([]flow.Object, error)     { return nil, u.reason }
func (u unusable) Delete(context.Context, string) error            { return u.reason }
func (unusable) RemoveTempFiles(context.Context) error             { return nil }
