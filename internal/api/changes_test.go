package api

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cdckeep/cdckeep/internal/flow/flowtest"
)

func TestAnUndoTakesBackTheChangeThatItNamesOrNothing(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	apply := func(members string) string { return c.member("id", "POST /flows/orders/changes", c.planned(members)) }
	undo := func(id string) string { return fmt.Sprintf(`"action":"undo","change":%q`, id) }
	refusal := func(id string) string { return c.call("POST /flows/orders/plans", "{"+undo(id)+"}").Body.String() }
	mine, theirs := apply(`"action":"edit","set":["pos=200"]`), apply(`"action":"edit","set":["pos=300"]`)

	assert.Contains(t, refusal(mine), "not-last-change")
	assert.Contains(t, refusal("nothing"), "change-not-found")
	undone := apply(undo(theirs))
	assert.Contains(t, refusal(theirs), "has been undone already")
	assert.Equal(t, string(flowtest.Offset(200)), flowtest.Files(t, f)["offset.dat"])

	assert.Regexp(t, "^redo the edit of", c.member("summary", "POST /flows/orders/plans", "{"+undo(undone)+"}"))
	redone := apply(undo(undone))
	assert.Regexp(t, "^undo the", c.member("summary", "POST /flows/orders/plans", "{"+undo(redone)+"}"))
	var log []struct{ Redo, Undoable bool }
	c.decode(&log, "GET /flows/orders/log", "")
	assert.Equal(t, []struct{ Redo, Undoable bool }{{true, true}, {}, {}, {}}, log)
}

func TestARepeatIsRecognisedEvenAfterARestart(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	body := c.planned(`"action":"edit","set":["pos=200"]`)
	id := c.member("id", "POST /flows/orders/changes", body)
	reply := newClient(t, f).call("POST /flows/orders/changes", body)
	assert.Equal(t, 409, reply.Code)
	assert.Regexp(t, `"already-made".*`+id, reply.Body.String())
}

func TestAnAckAcceptsNoBreakThatWasNotShown(t *testing.T) {
	f := flowtest.New(t)
	c := newClient(t, f)
	for _, pos := range []int{100, 50} {
		flowtest.Write(t, f.Offset, flowtest.Offset(pos))
		c.call("POST /flows/orders/backups", "")
	}
	ack := func() string {
		return fmt.Sprintf(`{"last_break":%q}`, c.member("last_break", "GET /flows/orders/status", ""))
	}
	shown := ack()
	flowtest.Write(t, f.Offset, nil)
	c.call("POST /flows/orders/backups", "")
	assert.Equal(t, 409, c.call("POST /flows/orders/ack", shown).Code)
	assert.Equal(t, 200, c.call("POST /flows/orders/ack", ack()).Code)
}
