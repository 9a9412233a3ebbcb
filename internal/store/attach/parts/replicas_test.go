package parts

import (
	"sync"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
	"github.com/griddlehq/griddle/internal/engine/mvcc"
	"github.com/griddlehq/griddle/internal/store/attach/schema"
)

// mixed has one shard of the replicas a and b, and one of c alone.
var mixed = schema.Storage{Cluster: "mixed", Hosts: map[string]schema.Host{"a": {KeeperPath: "/1"}, "b": {KeeperPath: "/1"}, "c": {}}}

func TestShardsAddAndReplicasMustAgree(t *testing.T) {
	s := &Snapshot{table: &schema.Table{Storage: mixed}}
	s.hosts, s.byHost = map[string]*host{"a": {}, "b": {}, "c": {}}, s.groupByHost
	has := func(host string, hour int64, hash uint64) {
		p := part{host: host, sums: new(sync.Map)}
		p.sums.Store(rowCount.key, mvcc.NewTotals([]mvcc.Cell{{Hour: hour * 3600, Count: 1, HashSum: hash}}))
		s.parts = append(s.parts, p)
	}
	f := func(window calendar.Window, wantRows, wantTotal uint64, wantKnown bool) {
		t.Helper()
		if _, total, known := s.Total(rowCount, window); s.Rows(window) != wantRows || total != wantTotal || known != wantKnown {
			t.Errorf("%v has %d rows and the total %d, known %t", window, s.Rows(window), total, known)
		}
	}
	has("a", 1, 10)
	has("b", 1, 10)
	has("c", 1, 5)
	has("b", 2, 7)
	has("a", 3, 8)
	has("b", 3, 9)
	f(hours(1, 2), 2, 15, true)
	f(hours(2, 3), 1, 0, false)
	f(hours(3, 4), 1, 0, false)
}

func TestAShardIsAsFarBehindAsItsBestReplica(t *testing.T) {
	f := func(a, b, want time.Duration) {
		t.Helper()
		if got := (delays{"a": a, "b": b}).behind(mixed); got != want {
			t.Errorf("delays of %s and %s give %s, want %s", a, b, got, want)
		}
	}
	f(0, time.Hour, 0)
	f(time.Hour, time.Second, 0)
	f(time.Hour, 5*time.Second, 6*time.Second)
}
