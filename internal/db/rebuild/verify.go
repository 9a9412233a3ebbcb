package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// sameRowsSQL compares the number of rows, and the sum of their hashes.
const sameRowsSQL = `
SELECT toUInt64(abs(sum(_side)) + (sumIf(_hash, _side = 1) != sumIf(_hash, _side = -1)))
FROM
(
    SELECT toInt8(1) AS _side, %[1]s AS _hash FROM %[2]s WHERE %[4]s AND %[5]s
    UNION ALL
    SELECT toInt8(-1) AS _side, %[1]s AS _hash FROM %[3]s WHERE %[5]s
)`

// sameVersionsSQL counts the keys for which the copy is behind the batch, or
// ahead of the source. Both tables go on merging, so their rows need not match.
const sameVersionsSQL = `
SELECT countIf(ifNull(_has < _wanted, _wanted IS NOT NULL) OR ifNull(_shows > _allowed, _shows IS NOT NULL))
FROM
(
    SELECT maxOrNullIf(_v, _old AND _due) AS _wanted, maxOrNullIf(_v, _old) AS _allowed,
        maxOrNullIf(_v, NOT _old) AS _has, maxOrNullIf(_v, NOT _old AND _due) AS _shows
    FROM
    (
        SELECT true AS _old, %[1]s AS _k, %[7]s AS _v, %[4]s AND %[5]s AS _due FROM %[2]s WHERE %[6]s
        UNION ALL
        SELECT false AS _old, %[1]s AS _k, %[7]s AS _v, %[5]s AS _due FROM %[3]s
    )
    GROUP BY _k
)`

// verify returns a changed unless the table named copy holds the batch's rows, and no others.
func (c *copier) verify(ctx context.Context, b batch, copy string) error {
	t := c.source
	sql := fmt.Sprintf(sameRowsSQL, t.rowHash(), sqlparse.QuoteName(t.name), sqlparse.QuoteName(copy), b.condition(), t.unexpired())
	if !c.keepsEveryRow() {
		sql = fmt.Sprintf(sameVersionsSQL, "sipHash128("+t.keyTuple()+")", sqlparse.QuoteName(t.name), sqlparse.QuoteName(copy), b.condition(), t.unexpired(),
			b.later(), cmp.Or(t.engine.version(), "0"))
	}
	var differences uint64
	if err := c.scan(ctx, statement("verify", sql, b.params()), &differences); err != nil {
		return fmt.Errorf("verify the copy: %w", err)
	}
	if differences > 0 {
		return changed("the copy differed from the table, as it does once a partition is dropped or replaced")
	}
	return nil
}

// keepsEveryRow is false if merges drop replaced rows during the rebuild.
func (c *copier) keepsEveryRow() bool {
	return c.state.PausesMerges || c.source.engine.family() == plain
}

var (
	// Equal aggregate states need not have equal bytes.
	unhashable = regexp.MustCompile(`\bAggregateFunction\(`)
	selfTyped  = regexp.MustCompile(`\b(JSON|Dynamic|Variant|Geometry|QBit)\b`)
)

func (t *table) rowHash() string {
	values := []string{"0"}
	for _, c := range t.stored() {
		switch {
		case t.expires(c), unhashable.MatchString(c.kind):
		case selfTyped.MatchString(c.kind):
			values = append(values, "toJSONString("+sqlparse.QuoteName(c.name)+")")
		default:
			values = append(values, sqlparse.QuoteName(c.name))
		}
	}
	return "cityHash64(tuple(" + strings.Join(values, ", ") + "))"
}

// unexpired selects the rows that no TTL can have taken from either table by the
// time that a statement has listed the parts of both.
func (t *table) unexpired() string {
	conditions := []string{"true"}
	for _, expiry := range t.expiries() {
		conditions = append(conditions, "("+expiry+") > now() + 60")
	}
	return strings.Join(conditions, " AND ")
}
