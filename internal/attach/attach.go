// Package attach reads a table that someone else owns and writes to, as a source
// with the whole ladder. It copies nothing, and needs only SELECT on the table.
//
// table.go reads its definition, field.go and clock.go say how its columns are
// spelled and bounded, and ledger.go how its changes are followed.
package attach

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/clickhouse"
	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/sqlparse"
	"github.com/griddlehq/griddle/internal/tables"
)

// ErrNotFound means that a project has no attached table of some name.
var ErrNotFound = errors.New("is not an attached table of this project")

// Request asks for a table to be attached.
type Request struct {
	Table  string "json:\"table\" doc:\"DB.TABLE. Put a name that holds a dot in backquotes.\""
	Time   string `json:"time" doc:"The column that puts a row in a window."`
	Tenant string `json:"tenant,omitempty" doc:"The column that a tenant's token is pinned to."`
	Name   string `json:"name,omitempty" doc:"The source's name. The default is db.table, in lower case."`
}

// Store holds every project's attached tables. It is a tables.Provider, and safe for concurrent use.
type Store struct {
	db       clickhouse.DB
	projects *project.Store
	registry *registry

	mutex    sync.Mutex
	followed map[sourceKey]followed
}

type sourceKey struct {
	project uint64
	name    string
}

// followed is what is kept of a table between reads.
type followed struct {
	table  *table
	ledger *ledger
	leases *leases
}

// describedFor is how long a definition is trusted while its stamp holds, which a change of grants does not alter.
const describedFor = time.Minute

// NewStore opens the attached tables of a migrated database.
func NewStore(db clickhouse.DB, projects *project.Store) *Store {
	return &Store{db: db, projects: projects, registry: &registry{db: db}, followed: map[sourceKey]followed{}}
}

var sourceName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,199}$`)

// Attach makes a table one of a project's sources, or attaches it afresh. taken has the names of all that the project has.
func (s *Store) Attach(ctx context.Context, p project.Project, request Request, taken []string) (Status, error) {
	pieces := sqlparse.Split(request.Table, ".")
	if len(pieces) != 2 || slices.Contains(pieces, "") {
		return Status{}, query.Invalidf("table", "%q is not of the form DB.TABLE", request.Table)
	}
	attachment := Attachment{
		ID: rand.Text(), Database: sqlparse.Unquote(pieces[0]), Table: sqlparse.Unquote(pieces[1]),
		Time: request.Time, Tenant: request.Tenant, At: time.Now().UTC().Truncate(time.Second),
	}
	attachment.Name = cmp.Or(request.Name, strings.ToLower(attachment.Database+"."+attachment.Table))
	earlier, err := s.registry.find(ctx, p.ID, attachment.Name)
	switch again := err == nil && earlier.Database == attachment.Database && earlier.Table == attachment.Table; {
	case err != nil && !errors.Is(err, ErrNotFound):
		return Status{}, err
	case !sourceName.MatchString(attachment.Name):
		return Status{}, query.Invalidf("name", "%q cannot name a source; give a name of up to 200 lower-case letters, digits, dots, dashes and underscores", attachment.Name)
	case !again && slices.Contains(taken, attachment.Name):
		return Status{}, query.Invalidf("name", "project %s already has a source named %s", p.Name, attachment.Name)
	}

	t, err := s.describe(ctx, p, attachment)
	if err == nil {
		t.attachment.Paths, err = t.samplePaths(ctx, s.db)
	}
	var src *Source
	if err == nil {
		src, err = s.follow(ctx, p, t.attachment, need{})
	}
	if invalid, ok := errors.AsType[*query.Invalid](err); ok {
		invalid.Field = "table"
	}
	if err != nil {
		return Status{}, err
	}
	return src.status(), s.registry.save(ctx, p.ID, attachment.Name, &t.attachment)
}

// Detach forgets a table, and leaves it as it is.
func (s *Store) Detach(ctx context.Context, projectID uint64, name string) error {
	if _, err := s.registry.find(ctx, projectID, name); err != nil {
		return err
	}
	if err := s.registry.save(ctx, projectID, name, nil); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.followed, sourceKey{projectID, name})
	return nil
}

// EraseProject detaches all of a project's tables.
func (s *Store) EraseProject(ctx context.Context, projectID uint64) error {
	attachments, err := s.registry.list(ctx, projectID)
	for _, attachment := range attachments {
		err = errors.Join(err, s.Detach(ctx, projectID, attachment.Name))
	}
	return err
}

// Has reports whether a project is known to have an attached table of that name.
func (s *Store) Has(ctx context.Context, projectID uint64, name string) bool {
	_, err := s.registry.find(ctx, projectID, name)
	return err == nil
}

// Names implements tables.Provider.
func (s *Store) Names(ctx context.Context, p project.Project) ([]string, error) {
	attachments, err := s.registry.list(ctx, p.ID)
	listed := make([]string, len(attachments))
	for i, attachment := range attachments {
		listed[i] = attachment.Name
	}
	return listed, err
}

// Open implements tables.Provider.
func (s *Store) Open(ctx context.Context, p project.Project, name string) (*tables.Table, error) {
	src, err := s.open(ctx, p, name)
	if err != nil {
		return nil, err
	}
	return src.table.entry(src), nil
}

func (s *Store) open(ctx context.Context, p project.Project, name string) (*Source, error) {
	attachment, err := s.registry.find(ctx, p.ID, name)
	if err != nil {
		return nil, err
	}
	return s.follow(ctx, p, attachment, need{awaited: true})
}

// follow gives a table's present state, and reads its definition again if that has changed.
func (s *Store) follow(ctx context.Context, p project.Project, attachment Attachment, wanted need) (*Source, error) {
	const maxDescriptions = 3
	key := sourceKey{p.ID, attachment.Name}
	s.mutex.Lock()
	known := s.followed[key]
	s.mutex.Unlock()

	current := known.table != nil && known.table.attachment.ID == attachment.ID && known.table.zone.String() == p.Timezone &&
		time.Since(known.table.readAt) < describedFor
	for attempt := 1; ; attempt, current = attempt+1, false {
		if !current {
			t, err := s.describe(ctx, p, attachment)
			if err != nil {
				return nil, err
			}
			known = s.adopt(key, t)
		}
		present, _, err := known.ledger.ready(ctx, known.table, nil, wanted)
		if err == nil {
			src := &Source{store: s, project: p, table: known.table, ledger: known.ledger, leases: known.leases}
			src.setState(ctx, present)
			return src, nil
		}
		if _, fromEngine := errors.AsType[*clickhouse.Error](err); !fromEngine && !errors.Is(err, errRedefined) || attempt == maxDescriptions {
			return nil, err
		}
	}
}

func (s *Store) describe(ctx context.Context, p project.Project, attachment Attachment) (*table, error) {
	zone, err := calendar.LoadZone(p.Timezone)
	if err != nil {
		return nil, fmt.Errorf("project %s: %w", p.Name, err)
	}
	return describe(ctx, s.db, attachment, zone)
}

// adopt keeps a definition, with the ledger of the one before if they agree.
func (s *Store) adopt(key sourceKey, t *table) followed {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.followed[key]
	if stamp := t.stamp + t.attachment.ID + t.zone.String(); known.ledger == nil || known.ledger.stamp != stamp {
		known = followed{ledger: newLedger(s.db, stamp), leases: new(leases)}
	}
	known.table = t
	s.followed[key] = known
	return known
}
