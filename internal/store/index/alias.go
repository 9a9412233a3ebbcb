package index

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/store/index/mapping"
)

// maxAliases is the most that one index may have.
const maxAliases = 100

// AliasAction adds aliases to the indexes of an expression, or takes them away.
type AliasAction struct {
	Indexes string
	// Names may be patterns if they are to be removed.
	Names  mapping.Names
	Alias  Alias
	Remove bool
	// Optional lets a removal find nothing to remove.
	Optional bool
}

// ChangeAliases carries out all the actions at once, or none.
func (s *Store) ChangeAliases(ctx context.Context, projectID uint64, actions []AliasAction) error {
	return s.Change(ctx, projectID, func(_ context.Context, e *Edit) error {
		for _, action := range actions {
			if err := e.changeAliases(action); err != nil {
				return err
			}
		}
		for key := range e.unsaved {
			if err := e.checkAliases(e.indexes[key.name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *Edit) changeAliases(action AliasAction) error {
	indexes, err := e.Writable(action.Indexes, Options{ForbidNone: true})
	if err != nil {
		return err
	}
	removed := 0
	for _, index := range indexes {
		aliases := map[string]Alias{}
		maps.Copy(aliases, index.Aliases)
		if action.Remove {
			maps.DeleteFunc(aliases, func(name string, _ Alias) bool {
				return action.Names.Match(name) || slices.Contains(action.Names, "_all")
			})
			removed += len(index.Aliases) - len(aliases)
		} else {
			for _, name := range action.Names {
				aliases[name] = action.Alias
			}
		}
		if len(aliases) > maxAliases {
			return errTooManyAliases
		}
		e.Update(index.Name, func(index *Index) { index.Aliases = aliases })
	}
	if action.Remove && removed == 0 && !action.Optional {
		return Refuse(NoAlias, "", "aliases [%s] missing", strings.Join(action.Names, ","))
	}
	return nil
}

var errTooManyAliases = Refuse(Illegal, "", "an index may have at most %d aliases", maxAliases)

func (c *Catalog) checkAliases(index *Index) error {
	if len(index.Aliases) > maxAliases {
		return errTooManyAliases
	}
	for name, alias := range index.Aliases {
		if fault := nameFault(name); fault != "" {
			return Refuse(BadAlias, "", "invalid alias name [%.300s], %s", name, fault)
		}
		if c.indexes[name] != nil || c.views[name] != nil {
			return Refuse(BadAlias, "", "invalid alias name [%s]: an index or data stream exists with the same name", name)
		}
		if alias.writes() && slices.ContainsFunc(c.Aliased(name), func(other *Index) bool { return other != index && other.Aliases[name].writes() }) {
			return Refuse(Illegal, "", "alias [%s] has more than one write index", name)
		}
	}
	return nil
}

func (a Alias) writes() bool { return a.IsWriteIndex != nil && *a.IsWriteIndex }
