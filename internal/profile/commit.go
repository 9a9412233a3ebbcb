package profile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/event"
	"github.com/griddlehq/griddle/internal/ingest"
)

// commit runs in the project's lane. Updates that change nothing write nothing.
func (s *Store) commit(ctx context.Context, projectID uint64, batches []*ingest.Batch[Update]) error {
	var ids []string
	for _, batch := range batches {
		for i := range batch.Items {
			if u := &batch.Items[i]; u.merges() {
				ids = append(ids, u.ID, u.Alias)
			} else {
				ids = append(ids, u.ID)
			}
		}
	}
	loaded, err := s.reader(projectID, "write").load(ctx, ids)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		for i := range batch.Items {
			if err := loaded.apply(&batch.Items[i]); err != nil {
				batch.Receipt.Reject(batch.Items[i].line, err)
			} else {
				batch.Receipt.Accepted++
			}
		}
	}
	// An insert is atomic only within a shard. A merge that has reached its person
	// and not its aliases is done again when it is sent again; the reverse is not.
	var first, aliases []record
	for _, r := range loaded {
		switch {
		case !r.changed:
		case r.person == "" || s.db.Exclusive():
			first = append(first, *r)
		default:
			aliases = append(aliases, *r)
		}
	}
	for _, changed := range [][]record{first, aliases} {
		if len(changed) == 0 {
			continue
		}
		if err := s.db.Insert(ctx, batchOf(projectID, changed, time.Now())); err != nil {
			return err
		}
	}
	return nil
}

// apply carries out all of an update, or none of it.
func (p people) apply(u *Update) error {
	person := p.personOf(u.ID)
	absorbed := p.absorbedBy(u)
	var inherited properties
	if absorbed != nil {
		inherited = absorbed.properties
	}
	changes := person.properties.changes(inherited, u)
	if err := person.properties.admit(changes); err != nil {
		return err
	}
	if person.exists && absorbed == nil && len(changes) == 0 && (person.identified || !u.Identifies) {
		return nil
	}

	person.properties.apply(changes)
	person.exists, person.changed, person.identified = true, true, person.identified || u.Identifies
	person.version++
	if absorbed != nil {
		person.version = max(person.version, absorbed.version+1)
		person.aliases = append(person.aliases, absorbed.ids()...)
		slices.Sort(person.aliases)
		person.aliases = slices.Compact(person.aliases)
		for _, id := range absorbed.ids() {
			p[id] = &record{id: id, version: person.version, exists: true, changed: true, person: person.id}
		}
	}
	return nil
}

// absorbedBy is the other person whom the update merges into its own, or nil.
func (p people) absorbedBy(u *Update) *record {
	if !u.merges() {
		return nil
	}
	person, other := p.personOf(u.ID), p.personOf(u.Alias)
	if other == person || other.identified && !u.Force || len(person.aliases)+1+len(other.aliases) > MaxAliases {
		return nil
	}
	return other
}

func (u *Update) merges() bool { return namesOnePerson(u.Alias) && namesOnePerson(u.ID) }

// placeholders are what a program sends when it has no id. To merge one would make a single person of many.
var placeholders = []string{
	"", "anonymous", "guest", "id", "email", "distinct_id", "distinctid", "not_authenticated",
	"undefined", "null", "none", "nan", "true", "false", "0", "[object object]",
}

func namesOnePerson(id string) bool {
	return len(id) <= event.MaxIDBytes && !slices.Contains(placeholders, strings.ToLower(strings.Trim(id, " \t\r\n\"'")))
}
