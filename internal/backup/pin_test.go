package backup_test

import (
	"context"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cdckeep/cdckeep/internal/backup"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/timeline"
)

type refusesPins struct{ flow.Destination }

func (r refusesPins) Put(ctx context.Context, name string, content io.Reader) error {
	if strings.HasSuffix(name, ".pin") {
		return syscall.ENOSPC
	}
	return r.Destination.Put(ctx, name, content)
}

func TestAPinThatFailsIsNotReportedAndIsMadeLater(t *testing.T) {
	for name, tryToPin := range map[string]func(*testing.T, *flow.Flow, string){
		"of a break": func(t *testing.T, f *flow.Flow, _ string) {
			result := takeAt(t, f, 50)
			assert.NotContains(t, result.Break.Explain(), "pinned")
			assert.Regexp(t, "could not be pinned", result.Warnings)
			_, err := timeline.Ack(t.Context(), f, "tester", "", time.Time{})
			require.NoError(t, err)
		},
		"by pin": func(t *testing.T, f *flow.Flow, name string) {
			_, err := backup.Pin(t.Context(), f, name, "upgrade")
			assert.Contains(t, problem.From(err).Explain(), "tries the pin again")
		},
		"by a backup": func(t *testing.T, f *flow.Flow, _ string) {
			result, err := backup.Take(t.Context(), f, backup.Options{Pin: "upgrade"})
			assert.Error(t, err)
			assert.False(t, result.Pinned)
		},
	} {
		for _, failing := range [][]int{{1}, {0, 1}} {
			t.Run(name, func(t *testing.T) {
				f := flowtest.New(t)
				f.Retention, f.Destinations = flow.Retention{Last: 1}, append(f.Destinations, flowtest.Folder("nas", t.TempDir()))
				wanted := take(t, f)
				sound := *f
				f.Destinations = append([]flow.NamedDestination{}, f.Destinations...)
				for _, i := range failing {
					f.Destinations[i].Destination = refusesPins{f.Destinations[i].Destination}
				}
				tryToPin(t, f, wanted.Name)

				takeAt(t, f, 200)
				takeAt(t, f, 300)
				assert.Positive(t, prune(t, f).Deleted())
				assert.NoFileExists(t, wanted.Locations[1]+".pin")
				assert.Empty(t, take(t, &sound).Warnings)
				for _, location := range wanted.Locations {
					assert.FileExists(t, location)
					assert.FileExists(t, location+".pin")
				}

				_, err := backup.Unpin(t.Context(), &sound, wanted.Name)
				require.NoError(t, err)
				takeAt(t, &sound, 400)
				prune(t, &sound)
				assert.NoFileExists(t, wanted.Locations[0], "a pin that was made is not made again")
			})
		}
	}
}
