package attach

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// Attachment is all that Griddle stores of an attached table.
type Attachment struct {
	// ID is new at each attaching, and leaves behind all that was derived before.
	ID   string    `json:"id"`
	Name string    `json:"name"`
	At   time.Time `json:"at"`
	schema.Spec
}

// sharedListAge is how long the list is trusted when other servers can change it.
const sharedListAge = 5 * time.Second

// registry is the attached_tables table, kept in memory.
type registry struct {
	db clickhouse.DB

	mutex     sync.Mutex
	byProject map[uint64][]Attachment
	readAt    time.Time
}

// list gives a project's attachments by name. The slice is shared.
func (r *registry) list(ctx context.Context, projectID uint64) ([]Attachment, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.byProject != nil && !mvcc.Stale(r.db, r.readAt, sharedListAge) {
		return r.byProject[projectID], nil
	}
	const sql = `SELECT project_id, document FROM attached_tables FINAL WHERE document != '' ORDER BY name`
	byProject := map[uint64][]Attachment{}
	_, err := r.db.Query(ctx, clickhouse.Statement{SQL: sql, Tag: "attach/list"}, func(row clickhouse.Row) error {
		var owner uint64
		var document string
		var attachment Attachment
		if err := row.Scan(&owner, &document); err != nil {
			return err
		}
		err := json.Unmarshal([]byte(document), &attachment)
		byProject[owner] = append(byProject[owner], attachment)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the attached tables: %w", err)
	}
	r.byProject, r.readAt = byProject, time.Now()
	return byProject[projectID], nil
}

func (r *registry) find(ctx context.Context, projectID uint64, name string) (Attachment, error) {
	attachments, err := r.list(ctx, projectID)
	if err != nil {
		return Attachment{}, err
	}
	at := slices.IndexFunc(attachments, func(attachment Attachment) bool { return attachment.Name == name })
	if at < 0 {
		return Attachment{}, fmt.Errorf("%q %w", name, ErrNotFound)
	}
	return attachments[at], nil
}

// save stores an attachment, or given nil removes it.
func (r *registry) save(ctx context.Context, projectID uint64, name string, attachment *Attachment) (err error) {
	var document []byte
	if attachment != nil {
		if document, err = json.Marshal(attachment); err != nil {
			return err
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byProject = nil
	const sql = `INSERT INTO attached_tables
SELECT {project:UInt64}, {name:String}, max(version) + 1, {document:String} FROM attached_tables`
	err = r.db.Exec(context.WithoutCancel(ctx), clickhouse.Statement{SQL: sql, Tag: "attach/save", Params: clickhouse.Params{
		"project": clickhouse.Uint(projectID), "name": clickhouse.String(name), "document": clickhouse.String(string(document)),
	}})
	if err != nil {
		return fmt.Errorf("record the attached table %s: %w", name, err)
	}
	return nil
}
