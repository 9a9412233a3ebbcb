package pancake

import (
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlast"
	"github.com/griddlehq/griddle/internal/model/query"
)

// dictionaries are those of a part's keys that are codes, by the key's position.
type dictionaries map[int]query.Dictionary

// codedParts have the same dictionaries, so one look-up names the groups of all.
type codedParts struct {
	parts        sqlast.UnionAll
	dictionaries dictionaries
}

func withCodedPart(all []codedParts, part sqlast.Select, used dictionaries) []codedParts {
	for i := range all {
		if maps.Equal(all[i].dictionaries, used) {
			all[i].parts = append(all[i].parts, part)
			return all
		}
	}
	return append(all, codedParts{sqlast.UnionAll{part}, used})
}

// decoded puts texts in the place of the parts' codes, once for each group and not for each row.
func (s *Stack) decoded(coded codedParts, states []int, hasSlot bool) sqlast.Query {
	var rows sqlast.Query = coded.parts
	for _, decoding := range slices.Sorted(maps.Keys(coded.dictionaries)) {
		names := coded.dictionaries[decoding].Names(codeName(decoding), keyName(decoding))
		named := sqlast.Select{From: sqlast.Join{Left: rows, Right: names, Using: codeName(decoding), Kind: sqlast.LeftAny}}
		if hasSlot {
			named.Columns = append(named.Columns, Slot)
		}
		for key := range s.keys {
			if key > decoding && coded.dictionaries[key] != nil {
				named.Columns = append(named.Columns, codeName(key))
			} else {
				named.Columns = append(named.Columns, keyName(key))
			}
		}
		for _, state := range states {
			named.Columns = append(named.Columns, stateName(state))
		}
		rows = named
	}
	return rows
}

// HasCodedKey reports whether some scan holds the first key as a code, as it does text with very many values.
func (s *Stack) HasCodedKey(scans []Scan) bool {
	return len(s.keys) > 0 && slices.ContainsFunc(scans, func(scan Scan) bool {
		_, coded := s.keys[0].Expr(scan.Row, s.Query.Window).(query.Coded)
		return coded
	})
}
