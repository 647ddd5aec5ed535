package validate

import "time"

// Lineage says which pipeline a backup belongs to, who wrote it, and what it follows.
// docs/reference/chains.md explains how it is used.
type Lineage struct {
	// Pipeline is the same for all the backups of one chain.
	Pipeline string `json:"pipeline"`
	// Writer stands for one installation, host name and offset location.
	Writer string `json:"writer"`
	// Sequence orders backups. A standard backup has that of the automatic one before it.
	Sequence int64 `json:"sequence"`
	// Follows is the name of the automatic backup before it.
	Follows string `json:"follows,omitempty"`
	// Change is the id of the last change before it.
	Change string `json:"change,omitempty"`
	// LastBreak is the time of the last break before it, open or not.
	LastBreak time.Time `json:"last_break,omitzero"`
	// OpenBreaks are the times of the breaks that make it suspect.
	OpenBreaks []time.Time `json:"open_breaks,omitempty"`
	// Uncompared says that the state had not been compared with what the destinations held.
	Uncompared bool `json:"uncompared,omitempty"`
	// EarlierWriters are those that Writer has taken over from, each with the last thing that it wrote.
	EarlierWriters []Link `json:"earlier_writers,omitempty"`
	// OtherWriters were taken for earlier ones, until their chain went on by itself.
	OtherWriters []string `json:"other_writers,omitempty"`
	// FormerFlows are the flow's earlier names, whose folders may hold more of the chain.
	FormerFlows []string `json:"former_flows,omitempty"`
}

// Link is one place in a chain of backups.
type Link struct {
	Writer string `json:"writer"`
	// Sequence is 0 for a backup with no lineage.
	Sequence int64 `json:"sequence"`
	// Created orders only the links that have the same Sequence.
	Created time.Time `json:"created"`
}
