package event

import (
	"context"
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/ingest"
)

// commit runs in the project's lane. However many batches it takes, it makes at
// most one look-up for duplicates, one for server-made sessions and one for visits that pass midnight.
func (s *Store) commit(ctx context.Context, projectID uint64, batches []*ingest.Batch[*row]) error {
	held, err := s.readHeldIDs(ctx, projectID, rowsOf(batches))
	if err != nil {
		return err
	}
	for _, batch := range batches {
		sent := len(batch.Items)
		batch.Items = slices.DeleteFunc(batch.Items, func(r *row) bool { return !held.claim(r) })
		batch.Receipt = ingest.Receipt{Accepted: len(batch.Items), Duplicates: sent - len(batch.Items)}
	}
	rows := rowsOf(batches)
	if len(rows) == 0 {
		return nil
	}
	sessions, err := readMadeSessions(ctx, s.db, projectID, rows)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		sessions.assign(batch.Items)
	}
	stored, err := s.ledger.cells(ctx, projectID)
	if err != nil {
		return err
	}
	if err := anchorVisits(ctx, s.db, projectID, stored, rows); err != nil {
		return err
	}
	s.number(projectID, stored, rows)
	if err := s.notify(ctx, projectID, rows); err != nil {
		return err
	}
	return s.insert(ctx, projectID, rows)
}

func rowsOf(batches []*ingest.Batch[*row]) []*row {
	var rows []*row
	for _, batch := range batches {
		rows = append(rows, batch.Items...)
	}
	return rows
}

func (s *Store) readHeldIDs(ctx context.Context, projectID uint64, rows []*row) (heldIDs, error) {
	suspects, err := s.suspects(ctx, projectID, rows)
	if err != nil {
		return heldIDs{}, err
	}
	held := newHeldIDs(len(rows))
	return held, held.read(ctx, s.db, projectID, suspects)
}

// suspects are the rows whose ids have to be looked for in the table.
func (s *Store) suspects(ctx context.Context, projectID uint64, rows []*row) ([]*row, error) {
	if !s.db.Exclusive() {
		return slices.DeleteFunc(rows, func(r *row) bool { return r.idMadeByServer }), nil
	}
	stored, err := s.ledger.cells(ctx, projectID)
	if err != nil {
		return nil, err
	}
	return s.recentIDs.screen(ctx, projectID, stored, rows)
}

// number gives rows their arrivals, which rise even if the clock was set back, or is behind another server's.
func (s *Store) number(projectID uint64, stored *Cells, rows []*row) {
	account := s.ledger.account(projectID)
	account.lastArrival = max(account.lastArrival, stored.LastArrival, uint64(s.options.Now().UnixMicro()))
	for _, r := range rows {
		account.lastArrival++
		r.arrive(account.lastArrival)
	}
}

func (s *Store) insert(ctx context.Context, projectID uint64, rows []*row) error {
	inserts, _ := ingest.Inserts(rows, (*row).partition)
	return s.ledger.add(ctx, projectID, rows, func() error {
		for _, part := range inserts {
			if err := s.db.Insert(ctx, batchOf(projectID, part)); err != nil {
				return fmt.Errorf("insert events: %w", err)
			}
		}
		return nil
	})
}
