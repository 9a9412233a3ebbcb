package server

import "net/url"

// DashboardPath opens a project's dashboard signed in, with the view that state
// describes. The key goes in the fragment, which a browser sends to no server.
func DashboardPath(projectName, key string, state url.Values) string {
	path := "/?project=" + url.QueryEscape(projectName)
	if len(state) > 0 {
		path += "&" + state.Encode()
	}
	return path + "#key=" + url.QueryEscape(key)
}
