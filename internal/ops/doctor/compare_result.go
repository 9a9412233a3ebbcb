package doctor

import (
	"context"
	"fmt"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// digest stands for a result of any size.
type digest struct {
	rows uint64
	// set does not depend on the order of the rows, and sequence does.
	set, sequence uint64
}

func (c *candidate) readDigest(ctx context.Context, db clickhouse.DB) (digest, error) {
	const oddMultiplier = 0x9e3779b97f4a7c15
	var d digest
	for _, statement := range c.statements {
		statement.SQL, statement.Stream = "SELECT sipHash64(formatRow('TSV', *)) FROM ("+statement.SQL+")", true
		_, err := db.Query(ctx, statement, func(row clickhouse.Row) error {
			var hash uint64
			err := row.Scan(&hash)
			d = digest{d.rows + 1, d.set + hash, d.sequence*oddMultiplier + hash}
			return err
		})
		if err != nil {
			return d, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return d, nil
}

// compareResults gives each candidate its verdict against the first.
func compareResults(ctx context.Context, db clickhouse.DB, candidates []*candidate) (err error) {
	first := candidates[0]
	for _, c := range candidates {
		if c.result, err = c.readDigest(ctx, db); err != nil {
			return err
		}
		c.ResultRows = c.result.rows
		switch {
		case c.result.rows != first.result.rows || c.result.set != first.result.set:
			c.Result = Different
		case c.sorted && first.sorted && c.result.sequence != first.result.sequence:
			c.Result = Reordered
		default:
			c.Result = Equal
			continue
		}
		// A difference proves nothing if a variant differs from itself: by now(), by inserts, or by the order of a float sum.
		for _, suspect := range []*candidate{first, c} {
			again, err := suspect.readDigest(ctx, db)
			if err != nil {
				return err
			}
			if again.set != suspect.result.set {
				c.Result = Unstable
			}
		}
	}
	return nil
}
