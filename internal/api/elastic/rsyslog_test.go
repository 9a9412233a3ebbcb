package elastic_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/griddlehq/griddle/internal/testenv"
)

const rsyslogConfig = `
global(workDirectory="%[1]s")
module(load="imfile" mode="polling" pollingInterval="1")
module(load="omelasticsearch")
input(type="imfile" file="%[1]s/app.log" tag="app")
template(name="document" type="list" option.jsonf="on") {
  property(outname="@timestamp" name="timereported" dateFormat="rfc3339" format="jsonf")
  property(outname="message" name="msg" format="jsonf")
}
action(type="omelasticsearch" server="%[2]s/es/" uid="rsyslog" pwd="%[3]s"
       searchIndex="syslog" searchType="" template="document" bulkmode="on")
`

func TestRsyslogShipsAFile(t *testing.T) {
	const daemon = "/usr/sbin/rsyslogd"
	if modules, _ := filepath.Glob("/usr/lib/*/rsyslog/omelasticsearch.so"); len(modules) == 0 {
		testenv.Lacks(t, "install rsyslog-elasticsearch to run this test")
	}
	c, dir := newCluster(t), t.TempDir()
	for name, content := range map[string]string{
		"rsyslog.conf": fmt.Sprintf(rsyslogConfig, dir, c.URL, c.project.Keys.Write),
		"app.log":      strings.Repeat("all is well\n", 49) + "Disk \"sda\" is full\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shipper := exec.CommandContext(t.Context(), daemon, "-n", "-f", filepath.Join(dir, "rsyslog.conf"), "-i", filepath.Join(dir, "pid"))
	shipper.Stderr = t.Output()
	if err := shipper.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shipper.Wait() }) // The test's context has killed it.

	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if strings.Contains(c.do("GET /syslog/_count", "").Body, `"count":50`) {
			break
		}
	}
	c.do("GET /syslog/_count", "").Want(200, `"count":50`)
	c.do("GET /syslog/_search?q=message:sda", "").Want(200, `"total":{"value":1,`, `Disk \"sda\" is full`)
}
