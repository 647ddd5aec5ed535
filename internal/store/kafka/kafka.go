// Package kafka keeps state in a Kafka cluster: a schema history in a topic,
// and a consumer's position in its group.
//
// Every operation has a client of its own, so a store holds nothing to close.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/tlsfiles"
	"github.com/cdckeep/cdckeep/internal/work"
)

// Driver opens a history in a topic, or the offsets of a consumer group, which is its own guard and source.
var Driver = driver.Store{Scheme: scheme.Scheme{Names: []string{"kafka"}}, Open: open}

func open(f config.Flow, location string) driver.OpenStore {
	if topic := f.Topics[location]; topic != nil {
		return driver.OpenStore{Store: NewTopic(clusterOf(topic), location, topic.Name)}
	}
	group := NewGroup(clusterOf(f.Group), location, f.Group.Name)
	return driver.OpenStore{Store: group, Guard: group, Source: group.Source()}
}

func clusterOf(c *config.KafkaResource) Cluster {
	return Cluster{
		Brokers: c.Brokers, TLS: c.TLS, CAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile,
		SASL: c.SASL, User: c.User, Password: c.Password.Reveal,
	}
}

const (
	dialTimeout  = 4 * time.Second
	readTimeout  = 8 * time.Second  // for a question, or for the next records
	writeTimeout = 20 * time.Second // for one step of a change
	retryDelay   = 50 * time.Millisecond
)

// A Cluster is how to reach some brokers.
type Cluster struct {
	Brokers                   []string
	TLS                       bool
	CAFile, CertFile, KeyFile string
	SASL                      string // "", "plain", "scram-sha-256" or "scram-sha-512"
	User                      string
	Password                  func() (string, error)
}

// A client is one connection to a cluster. It must be closed.
type client struct {
	*kgo.Client
	admin *kadm.Client
}

func (c Cluster) connect(more ...kgo.Opt) (client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.Brokers...), kgo.ClientID("cdckeep"), kgo.DisableClientMetrics(),
		kgo.DialTimeout(dialTimeout), kgo.RetryTimeout(dialTimeout), kgo.MetadataMinAge(retryDelay),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return time.Duration(min(tries, 10)) * retryDelay }),
	}
	if c.TLS {
		config, err := tlsfiles.Files{CAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile}.Config()
		if err != nil {
			return client{}, settingError{err}
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if c.SASL != "" {
		mechanism, err := c.mechanism()
		if err != nil {
			return client{}, settingError{err}
		}
		options = append(options, kgo.SASL(mechanism))
	}
	connected, err := kgo.NewClient(append(options, more...)...)
	if err != nil {
		return client{}, settingError{err}
	}
	return client{connected, kadm.NewClient(connected)}, nil
}

// withClient runs work on a new client, within a time limit.
func (c Cluster) withClient(ctx context.Context, timeout time.Duration, call func(context.Context, client) error) error {
	cl, err := c.connect()
	if err != nil {
		return err
	}
	defer cl.Close()
	return withTimeout(ctx, timeout, func(ctx context.Context) error { return call(ctx, cl) })
}

func withTimeout(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer work.Progress(ctx, 0)
	return call(ctx)
}

// retry repeats work for as long as it fails in a way that Kafka expects to pass.
func retry(ctx context.Context, call func() error) error {
	for {
		err := call()
		if !kerr.IsRetriable(err) && !errors.Is(err, errNotVisible) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryDelay):
		}
	}
}

var errNotVisible = errors.New("the brokers do not show the change yet")

func (c Cluster) mechanism() (sasl.Mechanism, error) {
	if c.Password == nil {
		return nil, errors.New("SASL needs a password")
	}
	password, err := c.Password()
	if err != nil {
		return nil, fmt.Errorf("the password: %w", err)
	}
	switch c.SASL {
	case "plain":
		return plain.Auth{User: c.User, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: c.User, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: c.User, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("SASL mechanism %q is not plain, scram-sha-256 or scram-sha-512", c.SASL)
}

// A settingError is a fault on our side, found before any broker was asked.
type settingError struct{ error }

// explain gives the failure of an action a next step. It keeps only the text of
// the cause: a certificate that does not exist must not pass for an absent store.
func (c Cluster) explain(err error, action, location string) error {
	if _, explained := errors.AsType[*problem.Error](err); explained || err == nil {
		return err
	}
	cause := err.Error()
	code, next := "kafka-unreachable", "check that "+strings.Join(c.Brokers, ", ")+" and the addresses that it advertises can be reached, and whether it expects TLS or SASL"
	_, setting := errors.AsType[settingError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	answer, answered := errors.AsType[*kerr.Error](err)
	switch {
	case setting:
		code, next = "kafka-settings", "correct the flow's Kafka settings in the config"
	case untrusted:
		code, next = "kafka-untrusted", "name the broker as its certificate does, and the certificate's authority in the config"
	case errors.Is(err, context.DeadlineExceeded):
		cause = "no answer in time"
	case !answered:
	case strings.Contains(answer.Message, "SASL"):
		code, next = "kafka-denied", "check the SASL mechanism, the user and the password"
	case strings.HasSuffix(answer.Message, "AUTHORIZATION_FAILED"):
		code, next = "kafka-denied", "grant the user the ACLs that docs/guides/kafka.md lists"
	default:
		code, next = "kafka-failed", "see the broker's log for the reason, then try again"
	}
	return problem.Fail(code, "cannot %s %s: %s", action, location, cause).Then("%s", next)
}
