package testserver_test

import (
	"net"
	"testing"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

func dial(t *testing.T, address string) *net.TCPConn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	return conn.(*net.TCPConn)
}

// Tests share a server, so what one does to its connection must not end the others'.
func TestServerOutlivesFailedConnections(t *testing.T) {
	for name, fail := range map[string]func(*testing.T, chtest.Server){
		"refused login": func(t *testing.T, server chtest.Server) {
			if _, err := remote.Open(t.Context(), remote.Options{DSN: "clickhouse://me:wrong@" + server.NativeAddress}); err == nil {
				t.Error("a wrong password was taken")
			}
		},
		"reset": func(t *testing.T, server chtest.Server) {
			for _, address := range []string{server.NativeAddress, server.HTTPAddress} {
				conn := dial(t, address)
				_, _ = conn.Write([]byte{0})
				_ = conn.SetLinger(0)
				_ = conn.Close()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := chtest.NewServer(t, chtest.User{Name: "me"})
			db := chtest.Open(t, server.DSN(), "default")
			fail(t, server)
			// The pause lets the server notice the failure.
			if err := db.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT sleep(0.2)"}); err != nil {
				t.Error(err)
			}
		})
	}
}
