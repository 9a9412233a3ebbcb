// Package project keeps the projects of a server: their settings, their goals,
// and the keys that reach them.
package project

import "time"

// Project is one site or product. A value is a snapshot that others share, so
// its slices are never modified in place.
type Project struct {
	// ID marks the project's rows in every table. It is never reused.
	ID   uint64
	Name string
	// Timezone is the IANA zone of queries that name none.
	Timezone string
	Settings Settings
	// Epoch is raised by each erasure or purge. Nothing derived from the data of
	// one epoch may be served in another.
	Epoch uint64
	// Salt makes visitor hashes unguessable. It never leaves the server.
	Salt      []byte `json:"-"`
	CreatedAt time.Time
}
