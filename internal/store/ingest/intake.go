package ingest

import (
	"fmt"
	"time"
)

// Intake is the items of one write, before they are validated.
type Intake[T any] struct {
	Count int
	at    func(i int) (item T, line int, err error)
}

// Given is an Intake of values. An item's line is its place, from 1.
func Given[T any](items []T) Intake[T] {
	return Intake[T]{len(items), func(i int) (T, int, error) { return items[i], i + 1, nil }}
}

// Decoded is an Intake of a request body's items.
func Decoded[T any](items []Item, decode func(json string) (T, error)) Intake[T] {
	return Intake[T]{len(items), func(i int) (T, int, error) {
		item, err := decode(items[i].JSON)
		return item, items[i].Line, err
	}}
}

// Admit offers each item that decodes to take, and lists the others with those that take refused.
func (in Intake[T]) Admit(take func(item T, line int) error) (receipt Receipt) {
	for i := range in.Count {
		item, line, err := in.at(i)
		if err == nil {
			err = take(item, line)
		}
		if err != nil {
			receipt.Reject(line, err)
		}
	}
	return receipt
}

// The bounds on an item's time.
const (
	EarliestYear = 1990
	MaxAhead     = 24 * time.Hour
)

// CheckTime refuses a time that can only come from a wrong clock or unit.
func CheckTime(field string, at, now time.Time) error {
	switch {
	case at.UTC().Year() < EarliestYear:
		return fmt.Errorf("%s is before %d", field, EarliestYear)
	case at.After(now.Add(MaxAhead)):
		return fmt.Errorf("%s is more than %.0f hours ahead", field, MaxAhead.Hours())
	}
	return nil
}
