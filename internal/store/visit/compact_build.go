package visit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/model/source"
)

// Compact implements source.Compacted.
func (s *Source) Compact(ctx context.Context, compaction source.Compaction) (built []calendar.Window, err error) {
	if compaction.Urgency == source.Unwanted {
		return nil, s.sources.Buckets.Purge(ctx, s.project.ID)
	}
	s = s.In(Scope{})
	var useless []precompute.Span
	err = s.spans.Publish(ctx, func(ctx context.Context, listed []precompute.Span) ([]precompute.Span, error) {
		if built = s.nextStep(listed, compaction); len(built) > 0 {
			return s.buildSpans(ctx, built)
		}
		if useless = s.useless(listed, compaction); len(useless) > 0 {
			return nil, s.deleteExpiredPaths(ctx)
		}
		return nil, nil
	})
	if err == nil && len(useless) > 0 {
		err = s.spans.Retire(ctx, useless)
	}
	return built, err
}

// spanBuild writes the rows of several spans at once.
type spanBuild struct {
	*Source
	built []precompute.Span
	// windows are the spans', joined where they touch.
	windows []calendar.Window
}

func (s *Source) buildSpans(ctx context.Context, windows []calendar.Window) ([]precompute.Span, error) {
	b := spanBuild{Source: s, windows: calendar.Coalesce(windows)}
	for _, window := range windows {
		b.built = append(b.built, precompute.Span{
			Window: window, ID: s.spans.NewID(), Fingerprint: s.spanFingerprint(s.hours, window), Rows: s.sessionRows(window), LastArrival: s.lastArrival,
		})
	}
	tables := []compactTable{b.paths(), b.sessions(), b.details(), b.events()}
	for _, table := range append(tables, patchDefinition()) {
		if err := s.spans.CreateTable(ctx, table.name, tableDefinition(table.columns, table.engine)); err != nil {
			return nil, err
		}
	}
	for _, table := range tables {
		if err := s.spans.Insert(ctx, "compact/build", table.insert()); err != nil {
			return nil, fmt.Errorf("fill %s for %s: %w", table.name, windows[0], err)
		}
	}
	if _, err := s.Since(ctx); err != nil {
		return nil, err
	}
	for _, span := range b.built {
		s.sources.patches.proofs.Set(s.proofOf(span), true)
	}
	return b.built, nil
}

// compactTable is a table's definition, and the rows to add to it.
type compactTable struct {
	name    sqlast.Name
	columns []storedColumn
	engine  string
	// rows has everything but its columns.
	rows sqlast.Select
}

func (t compactTable) insert() sqlast.InsertInto {
	t.rows.Columns = values(t.columns)
	// The sides of each join are known, and a guess at their sizes can hold the larger in memory.
	t.rows.Settings = clickhouse.Settings{"query_plan_join_swap_table": "false"}
	return sqlast.InsertInto{Table: t.name, Rows: t.rows}
}

// paths keeps the last hour in which a path occurs, so that it can go when its events have expired.
func (b spanBuild) paths() compactTable {
	const path = sqlast.Name("_path")
	// A session without a view has "" for its entry and its exit.
	held := sqlast.Call("if", isAction, sqlast.Call("array", page, sqlast.Name(previousPage.Name), literal("")), sqlast.Call("array", literal("")))
	both := sqlast.Select{
		Columns: []sqlast.Expr{sqlast.As(sqlast.Call("arrayJoin", held), path), hourColumn},
		From:    eventsTable, Where: b.within(b.hours.reach(b.windows)),
	}
	return compactTable{
		name: compactPaths, engine: "ENGINE = ReplacingMergeTree(last_hour) ORDER BY (project_id, code)",
		rows: sqlast.Select{From: both, GroupBy: []sqlast.Expr{path}},
		columns: []storedColumn{
			{"project_id", "UInt64", sqlast.Bind(clickhouse.Uint(b.project.ID))},
			// All spans share the rows, so they have an id that is too late for any sweep.
			{bucketColumn, "UInt64", sqlast.Bind(clickhouse.Uint(math.MaxUint64))},
			{codeColumn, "UInt64", codeOf(path)},
			{pathColumn, "String", path},
			{lastHourColumn, "DateTime('UTC')", sqlast.Fold("max", hourColumn)},
		},
	}
}

// deleteExpiredPaths runs between builds. It takes a new snapshot, as the last build may have had earlier events than this source.
func (s *Source) deleteExpiredPaths(ctx context.Context) error {
	present, err := s.sources.Events.Changes.Latest(ctx, s.project.ID)
	if err != nil {
		return err
	}
	unused := ownedBy(s.project.ID)
	if extent := present.Extent(); !extent.Empty() {
		unused = sqlast.And(unused, sqlast.Op(lastHourColumn, sqlast.Less, sqlast.Bind(clickhouse.Int(extent.From.Unix()))))
	}
	statement := sqlast.DeleteRows(compactPaths, unused).Render()
	statement.Tag, statement.Settings = "compact/expire", clickhouse.WholeMutation()
	return s.sources.DB.Exec(ctx, statement)
}

// placed gives the columns that both large tables begin with. position is that of the row's span, from 1.
func (b spanBuild) placed(position, instant sqlast.Expr) []storedColumn {
	lots := make([]uint64, len(b.built))
	for i, span := range b.built {
		lots[i] = b.lot(span)
	}
	at := func(list []uint64) sqlast.Expr {
		return sqlast.Call("arrayElement", sqlast.Bind(clickhouse.Uints(list)), position)
	}
	return []storedColumn{
		{"project_id", repeatedNumber, sqlast.Bind(clickhouse.Uint(b.project.ID))},
		{bucketColumn, repeatedNumber, at(precompute.IDs(b.built))},
		{"lot", "UInt64", at(lots)},
		{dayColumn, "UInt16", sqlast.Call("intDiv", instant, sqlast.Int(calendar.Day.Millis))},
		{millisColumn, "UInt32", sqlast.Call("modulo", instant, sqlast.Int(calendar.Day.Millis))},
		{sessionKey, "UInt64", sessionKey},
	}
}

// lot is a span's partition. Spans that will soon be replaced stay out of the merges of those that will not.
func (b spanBuild) lot(span precompute.Span) uint64 {
	const daysOfLot = 8
	switch day := utcDays.At(span.From); {
	case !day.To.After(b.asOf) && b.Rows(span.Window) >= min(b.Rows(day.Window), maxSpanRows/2):
		return uint64(span.From.UnixMilli() / calendar.Day.Millis / daysOfLot)
	case b.Rows(span.Window) >= minCompactRows:
		return span.ID
	default:
		return 0
	}
}

func (b spanBuild) starts() sqlast.Expr {
	starts := make([]int64, len(b.built))
	for i, span := range b.built {
		starts[i] = span.From.UnixMilli()
	}
	return sqlast.Bind(clickhouse.Ints(starts))
}

// position is that of the span that holds an instant, which lies in one.
func (b spanBuild) position(instant sqlast.Expr) sqlast.Expr {
	if len(b.built) == 1 {
		return sqlast.Int(1)
	}
	return sqlast.Call("indexOf", b.starts(), sqlast.Call("roundDown", instant, b.starts()))
}

// What a build works out for each session, beside its fields.
const (
	// leadColumn is the arrival of its first view, or of any event if it has none.
	leadColumn     = sqlast.Name("_lead")
	variedColumn   = sqlast.Name("_varied")
	viewedColumn   = sqlast.Name("_viewed")
	spansColumn    = sqlast.Name("_spans")
	positionColumn = sqlast.Name("_position")
)

// summaries has a row for each session and each span in which it has an event. It leaves
// out what the first view tells, as a join takes that for a fraction of what folding text costs.
func (b spanBuild) summaries() sqlast.Select {
	fields := []query.Field{query.Time, DurationMillis, Bounced, AllViews, exitPage, exitClick}
	grouped := b.sessionTable(b.windows, filters{}, nil, fields)
	var context sqlast.Expr = sqlast.Int(0)
	for i, field := range contextTexts {
		// Apart, each is hashed once for its dictionary and not for every row.
		context = sqlast.Call("bitXor", context, sqlast.Call("sipHash64", sqlast.Int(i), sqlast.Name(field.Name)))
	}
	instant := b.eventRow(query.Time)
	bit := sqlast.Call("bitShiftLeft", sqlast.Call("toUInt64", sqlast.Int(1)), sqlast.Call("toUInt8", sqlast.Op(b.position(instant), sqlast.Minus, sqlast.Int(1))))
	grouped.Columns = append(grouped.Columns,
		sqlast.As(sqlast.Call("if", sqlast.Op(countViews, sqlast.Greater, sqlast.Int(0)), b.foldSession(OfEntry(string(arrival)), filters{}), sqlast.Fold("min", arrival)), leadColumn),
		sqlast.As(sqlast.Op(sqlast.Fold("min", context).Where(isView), sqlast.NotEqual, sqlast.Fold("max", context).Where(isView)), variedColumn),
		sqlast.As(sqlast.Fold("groupArray", codeOf(page)).Where(isView), viewedColumn),
		sqlast.As(sqlast.Fold("groupBitOr", bit).Where(timeIn(instant, b.windows)), spansColumn))
	grouped.Settings = spilling

	each := sqlast.Select{From: grouped, Columns: []sqlast.Expr{
		sessionKey, leadColumn, variedColumn, viewedColumn,
		sqlast.As(sqlast.Op(sqlast.Call("arrayJoin", sqlast.Call("bitPositionsToArray", spansColumn)), sqlast.Plus, sqlast.Int(1)), positionColumn),
	}}
	for _, field := range fields {
		each.Columns = append(each.Columns, sessionColumn(field))
	}
	return each
}

// spilling keeps the sessions of one very busy hour within a build's memory.
var spilling = clickhouse.Settings{"max_bytes_before_external_group_by": "400000000"}

// ofFirst are the session's fields that its first view tells.
var ofFirst = slices.DeleteFunc(slices.Clone(sessionTexts), func(field query.Field) bool { return field == exitPage || field == exitClick })

func (b spanBuild) sessions() compactTable {
	leads := sqlast.Select{
		Columns: []sqlast.Expr{sqlast.As(arrival, leadColumn), isView, sqlast.Name(Visitor.Name)},
		From:    eventsTable, Where: b.within(b.hours.reach(b.windows)),
	}
	start, views := sessionColumn(query.Time), sessionColumn(AllViews)
	counted := sqlast.And(sqlast.Op(views, sqlast.Greater, sqlast.Int(0)),
		sqlast.Op(start, sqlast.GreaterOrEqual, sqlast.Call("arrayElement", b.starts(), positionColumn)))
	columns := append(b.placed(positionColumn, start),
		storedColumn{kindColumn, "UInt8", sqlast.Call("multiIf", sqlast.Not(counted), uncounted, variedColumn, varied, uniform)},
		storedColumn{sqlast.Name(Visitor.Name), "UInt64", sqlast.Name(Visitor.Name)},
		storedColumn{sqlast.Name(DurationMillis.Name), "Int64 CODEC(T64, LZ4)", sessionColumn(DurationMillis)},
		storedColumn{sqlast.Name(Bounced.Name), "UInt8", sessionColumn(Bounced)},
		storedColumn{sqlast.Name(AllViews.Name), "UInt32", views},
		storedColumn{sqlast.Name(exitPage.Name), codeType, codeOf(sessionColumn(exitPage))},
		storedColumn{sqlast.Name(exitClick.Name), textType(exitClick), sessionColumn(exitClick)},
		storedColumn{pagesColumn, "Array(UInt64) CODEC(ZSTD(1))", viewedColumn})
	for _, field := range slices.Concat(ofFirst, contextTexts) {
		leads.Columns = append(leads.Columns, ofEntry(field))
		value := ofEntry(field)
		if slices.Contains(ofFirst, field) {
			value = sqlast.Call("if", isView, value, literal(""))
		}
		if field.Path {
			value = codeOf(value)
		}
		columns = append(columns, storedColumn{sqlast.Name(field.Name), textType(field), value})
	}
	for _, field := range contextTexts {
		columns = append(columns, storedColumn{sqlast.Name(eachPrefix + field.Name), "Array(" + shortText + ")", sqlast.Call("emptyArrayString")})
	}
	return compactTable{
		name: compactSessions, columns: columns,
		engine: "ENGINE = MergeTree PARTITION BY lot ORDER BY (project_id, bucket, kind, channel, country, entry_page)",
		rows:   sqlast.Select{From: sqlast.Join{Left: leads, Right: b.summaries(), Using: leadColumn}},
	}
}

// details copies the varied sessions that have just been written, and adds their arrays.
func (b spanBuild) details() compactTable {
	const views = sqlast.Name("_views")
	table, theirs := b.sessions(), sqlast.And(b.inSpans(b.built), isKind(varied))
	gathered := append([]query.Field{SentPage}, contextTexts...)
	for i, column := range table.columns {
		name, isArray := strings.CutPrefix(string(column.name), eachPrefix)
		switch {
		case isArray:
			column.value = sqlast.Element(views, slices.Index(gathered, text(name))+1)
		case column.name == pagesColumn:
			column.value = codesOf(sqlast.Element(views, 1))
		case column.name == kindColumn:
			column.value = detailed
		default:
			column.value = column.name
		}
		table.columns[i] = column
	}
	keys := sqlast.Select{Columns: []sqlast.Expr{sessionKey}, From: compactSessions, Where: theirs}
	table.rows = sqlast.Select{Where: theirs, From: sqlast.Join{Left: compactSessions, Using: sessionKey, Right: sqlast.Select{
		Columns: []sqlast.Expr{sessionKey, sqlast.As(b.gather(gathered), views)},
		From:    eventsTable, GroupBy: []sqlast.Expr{sessionKey}, Settings: spilling,
		Where: sqlast.And(b.within(b.hours.reach(b.windows)), isView, sqlast.Op(sessionKey, sqlast.In, sqlast.Subquery(keys))),
	}}}
	return table
}

func (b spanBuild) events() compactTable {
	instant := b.eventRow(query.Time)
	sessions := sqlast.Select{
		Columns: []sqlast.Expr{sessionKey, sqlast.As(sqlast.Name(AllViews.Name), sessionColumn(AllViews))},
		From:    compactSessions, Where: b.inSpans(b.built),
	}
	columns := append(b.placed(b.position(instant), instant),
		storedColumn{sqlast.Name(Visitor.Name), "UInt64", sqlast.Name(Visitor.Name)},
		storedColumn{sqlast.Name(EventName.Name), shortText, sqlast.Name(EventName.Name)},
		storedColumn{isView, "Bool", isView},
		storedColumn{hasView, "Bool", sqlast.Op(sessionColumn(AllViews), sqlast.Greater, sqlast.Int(0))},
		storedColumn{page, codeType, codeOf(page)},
		storedColumn{sqlast.Name(previousPage.Name), codeType, codeOf(sqlast.Name(previousPage.Name))})
	for _, field := range contextTexts {
		columns = append(columns, storedColumn{sqlast.Name(field.Name), textType(field), sqlast.Name(field.Name)})
	}
	for _, field := range sessionTexts {
		sessions.Columns = append(sessions.Columns, sqlast.As(sqlast.Name(field.Name), sessionColumn(field)))
		columns = append(columns, storedColumn{sqlast.Name(field.Name), textType(field), sessionColumn(field)})
	}
	return compactTable{
		name: compactEvents, columns: columns,
		engine: "ENGINE = MergeTree PARTITION BY lot ORDER BY (project_id, bucket, is_view, page, channel, country)",
		rows: sqlast.Select{
			From:  sqlast.Join{Left: eventsTable, Right: sessions, Using: sessionKey, Kind: sqlast.LeftAny},
			Where: sqlast.And(b.within(b.windows), isAction),
		},
	}
}
