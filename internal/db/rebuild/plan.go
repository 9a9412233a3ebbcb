package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// maxPartitions is far more than is wise, and well under the parts that a table may have.
const maxPartitions = 10_000

// Shape is what a rebuild can change.
type Shape struct {
	Engine      string `json:"engine"`
	PartitionBy string `json:"partition_by"`
	OrderBy     string `json:"order_by"`
	Partitions  uint64 `json:"partitions" doc:"For the new table, an estimate."`
}

// Plan is what a rebuild would do.
type Plan struct {
	Table string `json:"table"`
	From  Shape  `json:"from"`
	To    Shape  `json:"to"`
	// Create defines the table as it will be.
	Create string `json:"create"`
	Rows   uint64 `json:"rows"`
	// BytesNeeded is a second copy, and room to merge the largest partition.
	BytesNeeded uint64 `json:"bytes_needed"`
	BytesFree   uint64 `json:"bytes_free"`
	// PausesMerges is true if the table's merges must wait for the rebuild.
	PausesMerges bool     `json:"pauses_merges"`
	Notes        []string `json:"notes,omitempty"`
	// Slower are the queries in Log that prune on the old keys, and cannot as well on the new.
	Slower []SlowerQuery `json:"slower,omitempty"`
	Log    string        `json:"log,omitempty" doc:"Absent if there is no log to read."`

	source, target *table
	// needsQuiet is true if rows stay exact only while nothing writes at the exchange.
	needsQuiet bool
	// tooWide, unless empty, says how the new partition key could make inserts fail.
	tooWide string
	// replicas has each one's place in Keeper, in the order of Rebuilder.sessions.
	replicas []replication
}

// Plan checks a request and changes nothing. Its error is a *Refusal if Run would refuse, even with Force.
func (r Rebuilder) Plan(ctx context.Context, request Request) (*Plan, error) {
	r, err := r.withReplicasInOrder(ctx, request.Table)
	if err != nil {
		return nil, err
	}
	if earlier, err := r.Status(ctx, request.Table); err == nil {
		return nil, refuse("%s has a rebuild that is %s; finish it and drop its old table, or cancel it", request.Table, earlier.Phase)
	} else if !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	p, err := r.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	return p, p.readQueryLog(ctx, session{r.DB})
}

func (r Rebuilder) plan(ctx context.Context, request Request) (*Plan, error) {
	s := session{r.DB}
	source, err := s.describe(ctx, request.Table)
	if err != nil {
		return nil, err
	}
	if err := r.everywhere(func(s session) error { return s.checkTable(ctx, source) }); err != nil {
		return nil, err
	}
	p := &Plan{Table: source.name, source: source}
	if p.replicas, err = r.replications(ctx, source); err != nil {
		return nil, err
	}
	if p.target, err = r.target(ctx, source, request); err != nil {
		return nil, err
	}
	p.From, p.To, p.Create = source.shape(), p.target.shape(), p.target.create(source.name)

	regroups := source.regroups(p.target)
	if regroups != "" && !request.AllowRegroup {
		return nil, refuse("%s, which changes the table's answers; allow regrouping if you mean that", regroups)
	}
	hazard, err := s.writerHazard(ctx, source, p.target)
	if err != nil {
		return nil, err
	}
	if p.needsQuiet = hazard != "" && r.Gate == nil; p.needsQuiet && !request.WritersStopped {
		return nil, refuse("%s, so it cannot be kept exact under live writers; stop them, and say that they are stopped", hazard)
	}
	family := source.engine.family()
	p.PausesMerges = regroups != "" || family != plain && family != replacing
	if err := p.measure(ctx, r); err != nil {
		return nil, err
	}
	// Griddle, which alone has a gate, lifts the limit for its own inserts.
	if r.Gate == nil {
		if err := p.checkInsertWidth(ctx, s); err != nil {
			return nil, err
		}
	}
	p.annotate(regroups)
	return p, r.everywhere(func(s session) error { return s.checkGrants(ctx) })
}

func (t *table) shape() Shape {
	return Shape{Engine: t.replication.prefix() + string(t.engine), PartitionBy: cmp.Or(t.partitionBy, "tuple()"), OrderBy: t.orderBy}
}

// target is the source with the request's changes.
func (r Rebuilder) target(ctx context.Context, source *table, request Request) (_ *table, err error) {
	if request.change() == [3]string{} {
		return nil, refuse("give a partition key, a sort key or an engine; %s has no rebuild to resume", source.name)
	}
	target := *source
	target.replication = source.replication.next()
	if request.PartitionBy != "" {
		if target.partitionBy, err = r.parseKey(ctx, source, "partition key", request.PartitionBy); err != nil {
			return nil, err
		}
	}
	if request.OrderBy != "" {
		if target.orderBy, err = r.parseKey(ctx, source, "sort key", request.OrderBy); err != nil {
			return nil, err
		}
	}
	if request.Engine != "" {
		if target.engine, err = (session{r.DB}).parseEngine(ctx, source, request.Engine); err != nil {
			return nil, err
		}
	}
	order, primary, partition := sqlparse.KeyTerms(target.orderBy), sqlparse.KeyTerms(target.primaryKey), sqlparse.KeyTerms(target.partitionBy)
	if len(primary) > len(order) || !slices.Equal(primary, order[:len(primary)]) {
		target.primaryKey, primary = "", nil
	}
	if len(partition) == 0 {
		target.partitionBy = ""
	}
	if target.primaryKey == "" {
		primary = order
	}
	switch {
	case !subset(sqlparse.KeyTerms(target.sampleBy), primary):
		return nil, refuse("the sort key must hold %s, by which the table is sampled", target.sampleBy)
	case target.engine == source.engine && slices.Equal(order, sqlparse.KeyTerms(source.orderBy)) && slices.Equal(partition, sqlparse.KeyTerms(source.partitionBy)):
		return nil, errNoChange
	}
	return &target, nil
}

const freeSQL = `SELECT sum(unreserved_space) FROM system.disks WHERE name IN
(
    SELECT arrayJoin(disks) FROM system.storage_policies
    WHERE policy_name IN (SELECT storage_policy FROM system.tables WHERE database = currentDatabase() AND name = {table:String})
)`

// measure sizes the copy. It reads the columns of the new keys.
func (p *Plan) measure(ctx context.Context, r Rebuilder) error {
	s := session{r.DB}
	before, err := s.parts(ctx, p.Table)
	if err != nil {
		return err
	}
	partitionBytes := map[string]uint64{"": 0}
	for _, part := range before {
		p.BytesNeeded += part.bytes
		partitionBytes[part.partition] += part.bytes
	}
	p.BytesNeeded += slices.Max(slices.Collect(maps.Values(partitionBytes)))
	p.Rows, p.From.Partitions = before.rows(), uint64(len(before.partitions()))
	p.BytesFree = math.MaxUint64
	err = r.everywhere(func(s session) error {
		var free uint64
		err := s.scan(ctx, statement("measure", freeSQL, ofTable(p.Table)), &free)
		p.BytesFree = min(p.BytesFree, free)
		return err
	})
	if err != nil {
		return err
	}
	if p.BytesNeeded > p.BytesFree {
		return refuse("the copy needs %d bytes, and the table's disks have %d free", p.BytesNeeded, p.BytesFree)
	}

	sql := "SELECT uniq(tuple(0, " + p.To.PartitionBy + ")) FROM " + sqlparse.QuoteName(p.Table) + " WHERE NOT ignore(" + p.target.keyTuple() + ")"
	err = s.scan(ctx, statement("measure", sql, nil), &p.To.Partitions)
	if failure, fromEngine := errors.AsType[*clickhouse.Error](err); fromEngine {
		return refuse("ClickHouse cannot compute the new keys: %s", failure.Message)
	} else if err != nil {
		return err
	}
	if p.To.Partitions > maxPartitions {
		return refuse("%s would make about %d partitions, and the most is %d", p.To.PartitionBy, p.To.Partitions, maxPartitions)
	}
	foreignBlocks, err := s.inspectParts(ctx, p.Table, before)
	p.PausesMerges = p.PausesMerges || foreignBlocks
	return err
}

func (t *table) keyTuple() string {
	return "tuple(" + strings.Join(append(sqlparse.KeyTerms(t.orderBy), "0"), ", ") + ")"
}

func (p *Plan) annotate(regroups string) {
	note := func(holds bool, text string) {
		if holds {
			p.Notes = append(p.Notes, text)
		}
	}
	spread := func(t *table) bool {
		return t.engine.family() == replacing && !t.determines(t.identity(), sqlparse.KeyTerms(t.partitionBy))
	}
	note(p.tooWide != "", "Warning: "+p.tooWide+". The rebuild will be refused; "+tooWideAdvice+".")
	note(p.source.isReplicated(), fmt.Sprintf("The new table is made, filled and exchanged on all %d replicas of this shard. Other shards need a rebuild of their own.", len(p.replicas)))
	note(regroups != "", "Answers will change: "+regroups+". The stored rows are copied as they are, merged or not.")
	note(p.PausesMerges, "The table's merges pause until the end, so each insert meanwhile leaves a part. By default ClickHouse slows inserts at 1,000 parts in a partition.")
	note(spread(p.source) && !spread(p.target), "Versions of a row that the old partitions kept apart will merge, and only the latest will remain.")
	note(spread(p.target), "Versions of a row can fall in different new partitions, where they never merge. Partition by columns of the sort key to avoid that.")
	note(p.source.primaryKey != p.target.primaryKey, "The primary key "+p.source.primaryKey+" does not begin the new sort key, which takes its place.")
	note(p.needsQuiet, "Writers must stay stopped from the verification until the end.")
}
