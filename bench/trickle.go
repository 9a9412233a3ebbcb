package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	trickleRate     = 3
	trickleFor      = 30 * time.Second
	maxTrickleShare = 1.0 / 3
)

// spent is what the process has used so far.
type spent struct {
	cpu     time.Duration
	written uint64
}

func spentSoFar() (spent, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	const blockBytes = 512
	return spent{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), uint64(usage.Oublock) * blockBytes}, err
}

// It counts what the whole process spends, so it has an engine to itself.
func newTrickleCommand() *cobra.Command {
	return &cobra.Command{
		Use: "trickle", Short: "The CPU and the disk writes that each event of a small site costs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withRig(cmd.Context(), rigOptions{}, func(r *rig) error { return r.measureTrickle(cmd.Context()) })
		},
	}
}

// measureTrickle compares what a small site's event costs when a browser sends it, and when a server does, which gets a commit of its own.
func (r *rig) measureTrickle(ctx context.Context) error {
	_, keys, err := r.Projects.Create(ctx, "small", "UTC")
	if err != nil {
		return err
	}
	var costs []spent
	rows := [][]string{{"for each event", "CPU, ms", "written, KB"}}
	for _, sender := range []struct{ name, origin string }{{"nobody", ""}, {"a server", ""}, {"a browser", "https://shop.example"}} {
		before, err := spentSoFar()
		if err != nil {
			return err
		}
		if sender.name == "nobody" {
			time.Sleep(trickleFor)
		} else if err := r.trickle(ctx, keys[project.CaptureKey], sender.origin); err != nil {
			return err
		}
		after, err := spentSoFar()
		if err != nil {
			return err
		}
		events := trickleRate * trickleFor / time.Second
		cost := spent{(after.cpu - before.cpu) / events, (after.written - before.written) / uint64(events)}
		costs, rows = append(costs, cost), append(rows, []string{"sent by " + sender.name, millis(cost.cpu), fmt.Sprint(cost.written / 1000)})
	}
	idle, alone, shared := costs[0], costs[1], costs[2]
	cpu, written := ratio(shared.cpu-idle.cpu, alone.cpu-idle.cpu), ratio(shared.written, alone.written)
	var goals targets
	goals.check(max(cpu, written) <= maxTrickleShare, "shared commits take %.2fx the CPU above idle, and %.2fx the writes (target %.2fx)", cpu, written, maxTrickleShare)
	return errors.Join(printTable(rows), goals.err())
}

func (r *rig) trickle(ctx context.Context, key, origin string) error {
	var senders errgroup.Group
	for i := range int(trickleRate * trickleFor / time.Second) {
		senders.Go(func() error {
			body := fmt.Sprintf(`{"event":"$pageview","uuid":%q,"properties":{"token":%q,"distinct_id":"visitor-%d","$session_id":%q,"$current_url":"https://shop.example/"}}`,
				event.UUIDv7(time.Now().UnixMilli(), rand.Uint64), key, i, event.UUIDv7(time.Now().UnixMilli(), rand.Uint64))
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/i/v0/e/", strings.NewReader(body))
			if err != nil {
				return err
			}
			if origin != "" {
				request.Header.Set("Origin", origin)
			}
			reply, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			if reply.StatusCode != http.StatusOK {
				return fmt.Errorf("an event got %s", reply.Status)
			}
			return nil
		})
		time.Sleep(time.Second / trickleRate)
	}
	return senders.Wait()
}
