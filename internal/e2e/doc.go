// Package e2e holds the tests of Griddle as it is operated: the real program,
// killed, backed up and installed, and several servers on shards that come and go.
package e2e
