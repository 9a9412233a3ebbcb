package elastic

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/rest"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
	"github.com/griddlehq/griddle/internal/store/project"
)

func (h *Handler) aliasRoutes() []rest.Route {
	const one = "/{index}/_alias/{name} /{index}/_aliases/{name}"
	return []rest.Route{
		{Methods: "GET HEAD", Paths: "/_alias /_aliases /_alias/{name} /{index}/_alias /{index}/_aliases /{index}/_alias/{name}", Params: showParams, Handle: h.getAliases},
		{Methods: "PUT POST", Paths: one, Needs: project.Manage, Params: changeParams, Handle: h.putAlias},
		{Methods: "DELETE", Paths: one, Needs: project.Manage, Params: changeParams, Handle: h.deleteAlias},
		{Methods: "POST", Paths: "/_aliases", Needs: project.Manage, Params: changeParams, Handle: h.changeAliases},
	}
}

type aliasBody struct {
	IsWriteIndex *bool `json:"is_write_index,omitempty"`
}

func showAliases(i *index.Index, names mapping.Names) map[string]aliasBody {
	shown := map[string]aliasBody{}
	for _, name := range i.AliasesMatching(names) {
		shown[name] = aliasBody(i.Aliases[name])
	}
	return shown
}

func (h *Handler) getAliases(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	indexes, err := h.listed(ctx, r)
	if err != nil {
		return rest.Reply{}, err
	}
	names, described := namesIn(r), object{}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "*") })
	for _, i := range indexes {
		aliases := showAliases(i, names)
		if len(aliases) > 0 || r.Path["name"] == "" {
			described[i.Name] = object{"aliases": aliases}
		}
		missing = slices.DeleteFunc(missing, func(name string) bool { _, has := aliases[name]; return has })
	}
	if len(missing) > 0 || len(described) == 0 && r.Method == http.MethodHead {
		return rest.Reply{}, eserr.New(http.StatusNotFound, string(index.NoAlias), "alias [%s] missing", strings.Join(missing, ","))
	}
	return ok(described)
}

func (h *Handler) putAlias(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	var body aliasBody
	if err := decode(r.Body, &body); err != nil {
		return rest.Reply{}, err
	}
	return h.applyAliases(ctx, r, index.AliasAction{Indexes: r.Path["index"], Names: mapping.Names{r.Path["name"]}, Alias: index.Alias(body)})
}

func (h *Handler) deleteAlias(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	return h.applyAliases(ctx, r, index.AliasAction{Indexes: r.Path["index"], Names: namesIn(r), Remove: true})
}

func (h *Handler) applyAliases(ctx context.Context, r *rest.Request, actions ...index.AliasAction) (rest.Reply, error) {
	return acknowledged(h.Indexes.ChangeAliases(ctx, r.Caller.Project.ID, actions))
}

type aliasActionBody struct {
	Index        mapping.Names `json:"index"`
	Indices      mapping.Names `json:"indices"`
	Alias        mapping.Names `json:"alias"`
	Aliases      mapping.Names `json:"aliases"`
	IsWriteIndex *bool         `json:"is_write_index"`
	MustExist    *bool         `json:"must_exist"`
}

func (h *Handler) changeAliases(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	var body struct {
		Actions []map[string]aliasActionBody `json:"actions"`
	}
	if err := decode(r.Body, &body); err != nil {
		return rest.Reply{}, err
	}
	var actions []index.AliasAction
	for _, named := range body.Actions {
		for verb, given := range named {
			action := index.AliasAction{
				Indexes:  strings.Join(slices.Concat(given.Index, given.Indices), ","),
				Names:    slices.Concat(given.Alias, given.Aliases),
				Alias:    index.Alias{IsWriteIndex: given.IsWriteIndex},
				Remove:   verb == "remove",
				Optional: given.MustExist != nil && !*given.MustExist,
			}
			switch {
			case verb != "add" && verb != "remove":
				return rest.Reply{}, eserr.Unsupported("the alias action [%.100s]", verb)
			case len(named) > 1 || action.Indexes == "" || len(action.Names) == 0:
				return rest.Reply{}, eserr.IllegalArgument("each action is one [add] or one [remove], with an [index] and an [alias]")
			}
			actions = append(actions, action)
		}
	}
	if len(actions) == 0 {
		return rest.Reply{}, eserr.IllegalArgument("[actions] must list at least one action")
	}
	return h.applyAliases(ctx, r, actions...)
}
