package testserver

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"os"
	"path/filepath"
	"text/template"
)

const configFile = "config.xml"

//go:embed config.xml
var configText string

// password is every User's.
var password = rand.Text()

// User is a login with few rights. This server cannot make one once it runs.
type User struct {
	Name string
	// Grants are such as "SELECT ON shop.orders". What they name need not exist yet.
	Grants []string
	// RowPolicies has the condition on the rows that it sees of a table, by database and table.
	RowPolicies map[string]map[string]string
	// ReadOnly is readonly = 1, under which no setting can be changed.
	ReadOnly bool
	// Limit, unless 0, is that setting in its profile.
	Limit int
}

// DSNOf reaches the server over the native protocol as a User. It names no database.
func (s *Server) DSNOf(name string) string {
	return "clickhouse://" + name + ":" + password + "@" + s.NativeAddress
}

// SetUsers gives a lone server other users, from its next Run.
func (s *Server) SetUsers(users ...User) error {
	return writeConfig(s.dir, config{Users: users, ShardPorts: []string{s.nativePort}})
}

// config fills in config.xml.
type config struct {
	Users      []User
	ShardPorts []string
}

func writeConfig(dir string, values config) error {
	file := template.New(configFile).Funcs(template.FuncMap{"password": func() string { return password }})
	var text bytes.Buffer
	if err := template.Must(file.Parse(configText)).Execute(&text, values); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, configFile), text.Bytes(), 0o600)
}
