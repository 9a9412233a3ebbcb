package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

func TestTLS(t *testing.T) {
	// This lends its certificate for loopback, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	dir, pair := t.TempDir(), lender.TLS.Certificates[0]
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	for name, block := range map[string]*pem.Block{"cert": {Type: "CERTIFICATE", Bytes: pair.Certificate[0]}, "key": {Type: "PRIVATE KEY", Bytes: key}} {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fails(t, griddle(t, "serve", "--data", dir, "--tls-cert", dir+"/cert"), "together")
	fails(t, griddle(t, "serve", "--data", dir, "--tls-cert", dir+"/key", "--tls-key", dir+"/cert"), "read --tls-cert and --tls-key")

	server := serve(t, griddle(t, "serve", "--data", dir, "--tls-cert", dir+"/cert", "--tls-key", dir+"/key"))
	response, err := lender.Client().Get(string(server.site) + "/readyz")
	if err != nil || response.StatusCode != http.StatusOK || response.TLS == nil {
		t.Fatalf("got %v, %v", response, err)
	}
	response.Body.Close()
	if got, _ := site(strings.Replace(string(server.site), "https", "http", 1)).try("GET", "/readyz", ""); got.status == http.StatusOK {
		t.Error("it answers plain HTTP too")
	}
}

func TestNoSecretReachesALogOrAnError(t *testing.T) {
	// The user has the grants that docs/guides/cluster.md asks for, and no more.
	clickhouse := chtest.NewServer(t, chtest.User{Name: "griddle", Grants: []string{
		"SELECT, INSERT, ALTER, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE ON griddle.*",
		"SELECT ON system.parts", "SELECT ON system.parts_columns", "SELECT ON system.projections", "SELECT ON system.projection_parts",
		"SELECT ON system.mutations", "SELECT ON system.processes",
	}})
	dsn := clickhouse.DSNOf("griddle")
	server := serve(t, griddle(t, "serve", "--clickhouse", dsn, "--log-level", "debug", "--log-json"))
	secrets := []string{adminKey, "gr_secret_mistyped", dsn[strings.Index(dsn, "griddle:")+len("griddle:") : strings.Index(dsn, "@")]}
	for _, key := range server.createShop(t).Map() {
		secrets = append(secrets, key.Str)
	}
	server.fill(t, 0, 1)

	var errors string
	knock := func() {
		for _, secret := range secrets {
			for _, path := range []string{shop + "/keys", "/es/_cat/indices", "/array/" + secret + "/config", "/v1/backup?unknown=1"} {
				if got, _ := server.tryAs(secret, "GET", path, ""); got.status >= 400 {
					errors += got.body
				}
			}
		}
	}
	knock()
	clickhouse.Kill()
	knock()
	got, _ := server.try("GET", "/readyz", "")
	same(t, "readiness without ClickHouse", got.status, http.StatusServiceUnavailable)
	if err := clickhouse.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	server.finish(t, []int{1, 1, 1, 1})
	server.terminate(t)

	for _, secret := range secrets {
		if strings.Contains(server.log()+errors, secret) {
			t.Errorf("%s was shown", secret)
		}
	}
	for line := range strings.Lines(server.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}
