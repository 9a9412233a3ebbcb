package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/testenv"
)

var faultRounds = flag.Int("faults", 0, "how many rounds of faults the replicas get")

// faultRun has a writer for each feed, which sends one batch until it is stored and then the next.
type faultRun struct {
	replicatedShop
	// stored counts each feed's acknowledged batches.
	stored                             [4]atomic.Int64
	refusedWrites, reads, refusedReads atomic.Int64
}

func TestReplicasUnderFaults(t *testing.T) {
	hosts := replicaHosts(t)
	if *faultRounds == 0 {
		t.Skip("it is slow: give -faults a number of rounds")
	}
	trio := []*host{hosts["r1"], hosts["r2"], hosts["r3"]}
	run := &faultRun{replicatedShop: newReplicatedShop(t, "trio", trio[:2]...)}
	run.sites[0].fill(t, 0, 1)
	for i := range run.stored {
		run.stored[i].Store(1)
	}
	for round := 0; round < *faultRounds && !t.Failed(); round++ {
		run.round(t, round, trio)
	}
	run.awaitRejoin(t, trio...)
	same(t, "the two servers' answers", run.sites[0].answers(t), run.sites[1].answers(t))
}

func (r *faultRun) round(t *testing.T, round int, hosts []*host) {
	random := testenv.Random(t, uint64(round))
	millis := func(most int) time.Duration { return time.Duration(random.IntN(most)) * time.Millisecond }
	var over atomic.Bool
	var clients sync.WaitGroup
	for i, f := range feeds {
		clients.Go(func() {
			for !over.Load() && !t.Failed() {
				r.refusedWrites.Add(int64(f.sendUntilStored(t, r.sites, int(r.stored[i].Load()))))
				r.stored[i].Add(1)
			}
		})
	}
	for _, s := range r.sites {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		clients.Go(func() {
			for !over.Load() && !t.Failed() {
				r.read(t, s, own)
			}
		})
	}

	// One round in five takes the majority. Half of the faults end before a replica counts as silent.
	var heals []func()
	var story string
	for _, victim := range random.Perm(len(hosts))[:1+random.IntN(5)/4] {
		time.Sleep(millis(1000))
		harm := []fault{stall, lag, kill}[random.IntN(3)]
		heals, story = append(heals, harm.strike(t, hosts[victim])), fmt.Sprintf("%sr%d %s, ", story, victim+1, harm.name)
	}
	time.Sleep(millis(7000))
	for _, heal := range heals {
		heal()
	}
	over.Store(true)
	clients.Wait()

	stored := func(feed int) int { return int(r.stored[feed].Load()) }
	r.sites[round%2].holdsOnce(t, stored(0), stored(1), stored(2), stored(3))
	t.Logf("round %d: %sso far %d batches stored and %d refusals, %d reads checked and %d refused", round+1, story,
		stored(0)+stored(1)+stored(2)+stored(3), r.refusedWrites.Load(), r.reads.Load(), r.refusedReads.Load())
}

// read wants every batch that was acknowledged before it began, and at most the one that was under way when it ended.
// The answers in one batch come from one state, so its tiers must also agree exactly.
func (r *faultRun) read(t *testing.T, s site, random *rand.Rand) {
	batchOf := func(route, fields string, tiers ...string) string {
		body := fmt.Sprintf(`[{"route":%q,"query":{%s%s,"tier":%q}}`, route, window, fields, tiers[0])
		tier := tiers[1+random.IntN(len(tiers)-1)]
		return body + fmt.Sprintf(`,{"route":%q,"query":{%s%s,"tier":%q,"warm":%t}}]`, route, window, fields, tier, tier == "precompute" || tier == "compact")
	}
	feed, path, body, numbers, size := 0, shop+"/batch", batchOf("/web/overview", "", "full_join", "auto", "precompute", "compact"), "#.data.views", eventsInBatch
	switch random.IntN(4) {
	case 0:
		feed, body, numbers, size = 1, batchOf("/usage/query", `,"metric":"bytes","aggregate":"count"`, "raw", "auto", "rollup"), "#.total", recordsInBatch
	case 1:
		feed, path, body, numbers, size = 3, "/es/logs/_count", `{"query":{"term":{"n":1}}}`, "[count]", linesInBatch
	}

	least := r.stored[feed].Load() * int64(size)
	got, err := s.try("POST", path, body)
	most := (r.stored[feed].Load() + 1) * int64(size)
	if err != nil || got.status != http.StatusOK && got.status != http.StatusServiceUnavailable {
		t.Errorf("%s %s: %d %s %v", path, body, got.status, got.body, err)
	}
	for _, status := range gjson.Get(got.body, "#.error.status").Array() {
		// A forced tier has no buckets if its build was discarded.
		if status.Int() != http.StatusServiceUnavailable && status.Int() != http.StatusConflict {
			t.Errorf("%s: %s", body, got.body)
		}
	}
	answers := gjson.Get(got.body, numbers).Array()
	if got.status != http.StatusOK || len(answers) == 0 {
		r.refusedReads.Add(1)
		time.Sleep(200 * time.Millisecond)
		return
	}
	r.reads.Add(1)
	for _, answer := range answers {
		if answer.Int() < least || answer.Int() > most || answer.Int() != answers[0].Int() {
			t.Errorf("%s %s wants one number from %d to %d, and gives %s", path, body, least, most, got.body)
		}
	}
}
