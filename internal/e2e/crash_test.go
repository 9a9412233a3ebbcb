package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/testenv"
)

var crashRounds = flag.Int("crashes", testenv.Size(1, 5), "how many times TestCrashes kills a server under load")

// roundsPerFolder has a long run begin anew now and then, so that it meets the migrations again.
const roundsPerFolder = 10

func TestCrashes(t *testing.T) {
	random := testenv.Random(t, 0)
	for first := 0; first < *crashRounds; first += roundsPerFolder {
		t.Run(fmt.Sprint("from round ", first+1), func(t *testing.T) { crashes(t, random, min(roundsPerFolder, *crashRounds-first)) })
	}
}

func crashes(t *testing.T, random *rand.Rand, rounds int) {
	dir := t.TempDir()
	start := func() *process { return serve(t, griddle(t, "serve", "--data", dir)) }

	migrating, tables := launch(t, griddle(t, "serve", "--data", dir)), 1+random.IntN(12)
	eventually(t, "some tables are made", func() bool {
		made, _ := filepath.Glob(filepath.Join(dir, "clickhouse", "store", "*", "*", "*.sql"))
		return len(made) >= tables
	})
	migrating.kill()

	server := start()
	server.createShop(t)
	acknowledged := make([]int, len(feeds))
	for range rounds {
		// Each client goes on from its last acknowledged batch, so one that was cut off is sent again.
		var clients, underWay sync.WaitGroup
		underWay.Add(len(feeds))
		for i, f := range feeds {
			clients.Go(func() {
				begun := sync.OnceFunc(underWay.Done)
				defer begun()
				for ; ; acknowledged[i]++ {
					if got, stored := f.send(server.site, acknowledged[i]); !stored {
						if got.status != 0 && got.status != http.StatusOK {
							t.Errorf("%s: %d %s", f.path, got.status, got.body)
						}
						return
					}
					begun()
				}
			})
		}
		clients.Go(func() {
			for err := error(nil); err == nil; {
				q := questions[rand.IntN(3)]
				_, err = server.try("POST", shop+q.route, `{`+window+q.fields+`,"warm":true}`)
			}
		})
		underWay.Wait()
		time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
		server.kill()
		clients.Wait()
		server = start()
	}
	server.finish(t, acknowledged)
	server.answers(t)
	t.Logf("%d kills; batches of each feed: %v", rounds, acknowledged)
}

// finish sends the batch of each feed that was not acknowledged, and checks that all are there once.
func (s site) finish(t *testing.T, acknowledged []int) {
	t.Helper()
	for i, f := range feeds {
		if got, stored := f.send(s, acknowledged[i]); !stored {
			t.Fatalf("%s: %d %s", f.path, got.status, got.body)
		}
		acknowledged[i]++
	}
	s.holdsOnce(t, acknowledged[0], acknowledged[1], acknowledged[2], acknowledged[3])
}

func TestSIGTERMFinishesTheRequestsInFlight(t *testing.T) {
	dir := t.TempDir()
	server := serve(t, griddle(t, "serve", "--data", dir))
	server.createShop(t)
	fails(t, griddle(t, "serve", "--data", dir), "another Griddle is using this data folder")

	// The body follows the signal, once the server has asked for it and has stopped listening.
	body, rest := io.Pipe()
	request, _ := http.NewRequest("POST", string(server.site)+feeds[0].path, body)
	request.Header = http.Header{"Authorization": {"Bearer " + adminKey}, "Expect": {"100-continue"}}
	go func() {
		defer rest.Close()
		_, _ = io.WriteString(rest, "\n")
		_ = server.command.Process.Signal(syscall.SIGTERM)
		for err := error(nil); err == nil; {
			_, err = server.try("GET", "/readyz", "")
		}
		feeds[0].body(rest, 0)
	}()
	response, err := (&http.Transport{ExpectContinueTimeout: time.Minute}).RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %v, %v", response, err)
	}
	response.Body.Close()
	if <-server.exited; !server.command.ProcessState.Success() {
		t.Fatal(server.command.ProcessState)
	}
	got, _ := feeds[0].send(serve(t, griddle(t, "serve", "--data", dir)).site, 0)
	if !strings.Contains(got.body, fmt.Sprint(`"duplicates":`, eventsInBatch)) {
		t.Errorf("sent again, the batch got %s", got.body)
	}
}
