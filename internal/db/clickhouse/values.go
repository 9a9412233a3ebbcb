package clickhouse

import "context"

// Scan reads a result of one row. If there is none, it leaves the destinations as they are.
func Scan(ctx context.Context, db DB, statement Statement, destinations ...any) error {
	_, err := db.Query(ctx, statement, func(row Row) error { return row.Scan(destinations...) })
	return err
}

// Values reads a result of one column to its end. To judge a result, read it with this
// first: an error from within Query's callback resets a server's connection.
func Values[T any](ctx context.Context, db DB, statement Statement) ([]T, error) {
	var values []T
	_, err := db.Query(ctx, statement, func(row Row) error {
		var value T
		err := row.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}
