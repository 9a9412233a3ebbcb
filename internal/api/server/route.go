package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/griddlehq/griddle/internal/api/httpbody"
	"github.com/griddlehq/griddle/internal/store/project"
)

const projectPath = "/v1/projects/{project}"

// route declares one operation and who may call it.
type route struct {
	// ID names the operation in the OpenAPI document.
	ID      string
	Method  string
	Path    string
	Summary string

	Needs project.Permission
	// Shared admits share links too. The handler must heed Caller.Restricted.
	Shared bool
	// Pinned admits tenant tokens too. The handler must heed Caller.Restricted,
	// and read nothing but Caller.Tenant.
	Pinned bool

	// FromMemory marks a read that runs no statement, and so need not wait for a
	// turn. It describes the project, which it gets as Caller.Visible gives it.
	FromMemory bool

	// Status is that of a success, if not 200 (or 204, for a reply of none).
	Status int
	// MaxBody is the largest body in bytes, if not maxRequestBytes.
	MaxBody int64
}

// handler answers a request whose caller may make it. In is a huma input: a
// struct of a Body and of path or query parameters. Out is the reply's body, or
// a func(huma.Context) that streams it. Any error may be returned as it is.
type handler[In, Out any] func(ctx context.Context, caller project.Caller, in *In) (Out, error)

// body is the input of a route that takes JSON and no parameters.
type body[T any] struct{ Body T }

// none is the input or the reply of a route that has none.
type none struct{}

// list is a reply that holds a whole collection.
type list[T any] struct {
	Data []T `json:"data" nullable:"false"`
}

func listOf[T any](items []T) list[T] { return list[T]{Data: orEmpty(items)} }

// orEmpty makes a nil slice encode as [].
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// projectRoute declares a route under /v1/projects/{project}. The caller's
// Project is the one that the path names, for the admin key too.
func projectRoute[In, Out any](s *Server, r route, handle handler[In, Out]) {
	r.Path = projectPath + r.Path
	serverRoute(s, r, handle)
}

// serverRoute declares a route by its whole path.
func serverRoute[In, Out any](s *Server, r route, handle handler[In, Out]) {
	call := func(ctx context.Context, in *In) (Out, error) {
		caller, _ := ctx.Value(callerKey{}).(project.Caller)
		out, err := handle(ctx, caller, in)
		return out, s.problem(ctx, err)
	}
	if _, empty := any(new(Out)).(*none); empty {
		huma.Register(s.api, s.operation(r), func(ctx context.Context, in *In) (*none, error) {
			_, err := call(ctx, in)
			return nil, err
		})
		return
	}
	huma.Register(s.api, s.operation(r), func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := call(ctx, in)
		return &body[Out]{out}, err
	})
}

type callerKey struct{}

func (s *Server) operation(r route) huma.Operation {
	r.MaxBody = cmp.Or(r.MaxBody, maxRequestBytes)
	operation := huma.Operation{
		OperationID:   r.ID,
		Method:        r.Method,
		Path:          r.Path,
		Summary:       r.Summary,
		DefaultStatus: r.Status,
		MaxBodyBytes:  -1, // bufferBody has applied the limit.
		Extensions:    map[string]any{"x-keys": r.kinds()},
		Middlewares:   huma.Middlewares{s.guard(r)},
	}
	if r.inProject() {
		operation.Parameters = []*huma.Param{{Name: "project", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	if r.forBrowsers() && !s.crossOrigin[r.Path] {
		s.crossOrigin[r.Path] = true
		s.v1.HandleFunc(http.MethodOptions+" "+r.Path, anyOrigin.HandlerFunc)
	}
	return operation
}

func (r route) inProject() bool { return strings.HasPrefix(r.Path, projectPath) }

func (r route) forBrowsers() bool { return r.Needs == project.Capture || r.Pinned }

func (r route) writes() bool {
	return r.inProject() && (r.Needs == project.Capture || r.Needs == project.Write)
}

// guard lets a request through to its handler. The key comes first, so that a
// stranger's body is never read.
func (s *Server) guard(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		if r.forBrowsers() {
			anyOrigin.HandlerFunc(w, request)
		}
		caller, err := s.authorize(r, request)
		if caller.Kind == project.CaptureKey || caller.Restricted() {
			httpbody.MarkPublic(request)
		}
		if err == nil {
			err = bufferBody(w, request, r.MaxBody)
		}
		if err == nil && r.writes() {
			var done func()
			if done, err = s.Projects.BeginWrite(caller.Project.ID); err == nil {
				defer done()
			}
		}
		if r.FromMemory {
			caller.Project = caller.Visible()
		}
		admitted := ctx.Context()
		if err == nil && r.Needs == project.Read && !r.FromMemory {
			var done func()
			if admitted, done, err = s.Admission.Read(admitted, caller.Project.ID); err == nil {
				defer done()
			}
		}
		if err != nil {
			s.writeError(w, request, err)
			return
		}
		next(huma.WithContext(ctx, context.WithValue(admitted, callerKey{}, caller)))
	}
}
