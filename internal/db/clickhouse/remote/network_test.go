package remote_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
	"github.com/griddlehq/griddle/internal/db/clickhouse/remote"
)

// proxy stands for the network between Griddle and a server.
type proxy struct {
	address  string
	listener net.Listener
	refusing atomic.Bool
	accepted atomic.Int64
	clients  sync.Map
}

func newProxy(t *testing.T, target string, secure *tls.Config) *proxy {
	t.Helper()
	return newBalancer(t, secure, target)
}

// newBalancer gives each connection to the next of the targets.
func newBalancer(t *testing.T, secure *tls.Config, targets ...string) *proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	p := &proxy{address: listener.Addr().String(), listener: listener}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			target := targets[int(p.accepted.Add(1))%len(targets)]
			p.clients.Store(client, nil)
			go p.relay(t.Context(), client, target)
		}
	}()
	return p
}

// relay leaves the server's side open when the client's ends, as a broken network does.
func (p *proxy) relay(ctx context.Context, client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	if p.refusing.Load() {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

func (p *proxy) cut() {
	for client := range p.clients.Range {
		_ = client.(net.Conn).Close()
	}
}

func onEachProtocol(t *testing.T, test func(t *testing.T, scheme, address string)) {
	server := chtest.NewServer(t)
	for scheme, address := range map[string]string{"clickhouse": server.NativeAddress, "http": server.HTTPAddress} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			test(t, scheme, address)
		})
	}
}

func TestTLSIsVerifiedAndNeverDropped(t *testing.T) {
	untrusted := httptest.NewTLSServer(nil)
	untrusted.Close()
	onEachProtocol(t, func(t *testing.T, scheme, address string) {
		secure := newProxy(t, address, &tls.Config{Certificates: untrusted.TLS.Certificates})
		dsn := "https://" + secure.address + "/default?compress=lz4"
		if scheme == "clickhouse" {
			dsn = "clickhouse://" + secure.address + "/default?compress=lz4&secure=true"
		}
		expectRefusal(t, dsn, "certificate")
		if tries := secure.accepted.Load(); tries != 1 {
			t.Errorf("connected %d times, want once", tries)
		}
		if got := value[string](t, chtest.Open(t, dsn+"&skip_verify=true", ""), "SELECT 'secret'"); got != "secret" {
			t.Errorf("got %q", got)
		}
	})
}

func TestNextHostTakesOver(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, scheme, address string) {
		first, second := newProxy(t, address, nil), newProxy(t, address, nil)
		db := chtest.Open(t, scheme+"://"+first.address+","+second.address, "default")
		value[uint8](t, db, "SELECT 1")
		if second.accepted.Load() != 0 {
			t.Error("the second host was used while the first was up")
		}
		_ = first.listener.Close()
		first.cut()
		// A statement that may have reached the first host is not sent again.
		_ = db.Exec(t.Context(), clickhouse.Statement{SQL: "SELECT 1"})
		if value[uint8](t, db, "SELECT 2") != 2 || second.accepted.Load() == 0 {
			t.Error("the second host did not take over")
		}
	})
}

func TestInsertHasEndedWhenItsConnectionBreaks(t *testing.T) {
	onEachProtocol(t, func(t *testing.T, scheme, address string) {
		direct, name := chtest.NewServer(t).NewDatabase(t)
		mustExec(t, direct, "CREATE TABLE t (n UInt64, slow UInt8 DEFAULT sleepEachRow(2) + n) ENGINE = MergeTree ORDER BY n")
		network := newProxy(t, address, nil)
		db := chtest.Open(t, scheme+"://"+network.address, name)
		running := "SELECT count() FROM system.processes WHERE Settings['log_comment'] = '" + name + "'"

		outcome := make(chan error, 1)
		go func() {
			outcome <- db.Insert(t.Context(), clickhouse.Batch{Table: "t", Tag: name, Columns: []clickhouse.Column{{Name: "n", Type: "UInt64", Values: []uint64{1}}}})
		}()
		for value[uint64](t, direct, running+" AND elapsed > 0.3") == 0 && len(outcome) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		network.cut()
		t.Log(<-outcome)
		if left, stored := value[uint64](t, direct, running), value[uint64](t, direct, "SELECT count() FROM t"); left != 0 || stored != 1 {
			t.Errorf("%d inserts are running and %d rows are stored, want 0 and 1", left, stored)
		}
	})
}

func TestAHostThatNeverGreetsIsPassedOver(t *testing.T) {
	address := chtest.NewServer(t).NativeAddress
	mute := newProxy(t, address, nil)
	mute.refusing.Store(true)
	if got := value[uint8](t, chtest.Open(t, "clickhouse://"+mute.address+","+address, "default"), "SELECT 2"); got != 2 {
		t.Errorf("got %d", got)
	}
}

func TestALocksNextHolderWaitsForAnInsertSelect(t *testing.T) {
	server := chtest.NewServer(t)
	direct, name := server.NewDatabase(t)
	mustExec(t, direct, "CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n")
	// This is the last insert of a holder that has lost its lock.
	late := make(chan error, 1)
	go func() {
		late <- direct.Exec(remote.Fenced(t.Context(), name, "turn"), clickhouse.Statement{SQL: "INSERT INTO t SELECT sleep(1)", Tag: name})
	}()
	for value[uint64](t, direct, "SELECT count() FROM system.processes WHERE Settings['log_comment'] = '"+name+"'") == 0 && len(late) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	err := direct.Locked(t.Context(), "turn", func(context.Context) error {
		if stored := value[uint64](t, direct, "SELECT count() FROM t"); stored != 1 {
			t.Errorf("the holder finds %d rows, want 1", stored)
		}
		return nil
	})
	if err = errors.Join(err, <-late); err != nil {
		t.Error(err)
	}
}
