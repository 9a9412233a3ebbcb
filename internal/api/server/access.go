package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/rs/cors"

	"github.com/griddlehq/griddle/internal/store/project"
)

// anyKey is the need of a route that every key may call.
const anyKey project.Permission = "any"

// anyOrigin is safe because no cookie grants anything: a page can do only what
// the key that it holds can.
var anyOrigin = cors.New(cors.Options{
	AllowedOrigins: []string{"*"},
	AllowedMethods: []string{http.MethodGet, http.MethodPost},
	AllowedHeaders: []string{"Authorization", "Content-Type", "Content-Encoding"},
	ExposedHeaders: []string{"Retry-After"},
	MaxAge:         7200,
})

// kinds lists the credentials that may call the route.
func (r route) kinds() []project.Kind {
	kinds := r.Needs.Kinds()
	if r.Needs == anyKey {
		kinds = []project.Kind{project.CaptureKey, project.WriteKey, project.ReadKey, project.SecretKey, project.AdminKey}
	}
	if len(kinds) == 0 {
		panic("BUG: route " + r.ID + " does not say what it needs")
	}
	if r.Shared {
		kinds = append(kinds, project.ShareLink)
	}
	if r.Pinned {
		kinds = append(kinds, project.TenantToken)
	}
	return kinds
}

func (s *Server) authorize(r route, request *http.Request) (project.Caller, error) {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return project.Caller{}, unauthorized(`send a key in the header "Authorization: Bearer KEY"`)
	}
	authenticate := s.Admission.Authenticate
	if r.Needs == project.Capture {
		authenticate = s.Admission.AuthenticateSender
	}
	caller, err := authenticate(request, strings.TrimSpace(secret))
	if err != nil {
		return project.Caller{}, err
	}

	if r.inProject() {
		name := request.PathValue("project")
		if caller.Kind == project.AdminKey {
			caller.Project, _ = s.Projects.Get(name)
		}
		// Another's project and one that does not exist get the same answer.
		if caller.Project.Name != name {
			return project.Caller{}, huma.Error404NotFound(fmt.Sprintf("this key reaches no project named %q", name))
		}
	}

	if err := r.admit(caller); err != nil {
		return project.Caller{}, err
	}
	if origin := request.Header.Get("Origin"); origin != "" && caller.Kind == project.CaptureKey {
		if page, err := url.Parse(origin); err != nil || !caller.Project.Settings.AllowsHost(page.Hostname()) {
			if err == nil && r.Needs == project.Capture {
				s.Admission.NoteRefusedHostname(caller.Project.ID, page.Hostname())
			}
			return project.Caller{}, huma.Error403Forbidden(fmt.Sprintf("the origin %q is not in the project's allowed_hostnames", origin))
		}
	}
	if caller.Kind == project.CaptureKey {
		return caller, s.Admission.Capture(caller.Project.ID)
	}
	return caller, nil
}

func (r route) admit(caller project.Caller) error {
	if kinds := r.kinds(); !slices.Contains(kinds, caller.Kind) {
		return huma.Error403Forbidden(fmt.Sprintf("this route takes a key of kind %s, not %s", orList(kinds), caller.Kind))
	}
	return nil
}

func unauthorized(detail string) error {
	return huma.ErrorWithHeaders(huma.Error401Unauthorized(detail), http.Header{"Www-Authenticate": {"Bearer"}})
}

func orList(kinds []project.Kind) string {
	text := string(kinds[0])
	for i, kind := range kinds[1:] {
		separator := ", "
		if i == len(kinds)-2 {
			separator = " or "
		}
		text += separator + string(kind)
	}
	return text
}
