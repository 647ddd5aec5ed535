package wire

import (
	"context"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/source/manual"
	"github.com/cdckeep/cdckeep/internal/store/connect"
	"github.com/cdckeep/cdckeep/internal/tlsfiles"
	"github.com/cdckeep/cdckeep/validate"
)

// A source is the database that a config names.
type source struct{ settings config.Source }

func (s source) Location() string                { return s.settings.Location }
func (source) Properties() flow.SourceProperties { return flow.SourceProperties{} }

func (s source) Open(ctx context.Context) (flow.SourceLog, error) {
	url, err := s.settings.URL.Reveal()
	if err != nil {
		return nil, err
	}
	return sourceDriver(s.settings).Connect(ctx, url, s.settings)
}

type dba struct{}

func (dba) Ask(entry validate.Entry, slot string) (flow.Question, error) {
	return manual.Ask(entry, slot)
}

func (dba) Answer(entry validate.Entry, oldest, newest string) (flow.Source, error) {
	return manual.Read(entry, oldest, newest)
}

// ListConnectors asks a Kafka Connect cluster, for init. With no user, secret is a bearer token.
func ListConnectors(ctx context.Context, worker, user, secret string, files tlsfiles.Files, wanted []string) ([]flow.ListedConnector, error) {
	access := connect.Access{URL: worker, User: user, Files: files, Secret: func() (string, error) { return secret, nil }}
	return connect.NewCluster(access).List(ctx, wanted)
}
