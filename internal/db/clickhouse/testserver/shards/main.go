// Command shards runs ClickHouse servers on loopback until its input ends, and
// prints the first one's two DSNs, native and HTTP. They are for checks alone, and have no password.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/griddlehq/griddle/internal/db/clickhouse/testserver"
)

func main() {
	count := flag.Int("count", 2, "how many; together they are the cluster "+testserver.ClusterName)
	flag.Parse()
	servers, err := testserver.StartShards(context.Background(), *count)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(servers[0].DSN(), servers[0].HTTPDSN())
	_, _ = io.Copy(io.Discard, os.Stdin)
	for _, server := range servers {
		server.Close()
	}
}
