package remote

import (
	"strings"
	"testing"
)

func TestOldServersAreRefusedByName(t *testing.T) {
	for _, version := range []string{"18.16.1", "9.12.1", "24.8.14.39", "25.7.1.1", "unknown"} {
		if err := checkVersion(version, OldestVersion); err == nil || !strings.Contains(err.Error(), version) || !strings.Contains(err.Error(), OldestVersion) {
			t.Errorf("%s: got %v", version, err)
		}
	}
	for _, version := range []string{OldestVersion + ".1.1", "25.10.1.5", "27.1.1.1"} {
		if err := checkVersion(version, OldestVersion); err != nil {
			t.Error(err)
		}
	}
}

func TestPortsDefaultByProtocol(t *testing.T) {
	for dsn, want := range map[string]string{
		"clickhouse://me:p%40ss@a,b:1/db": "a:9000,b:1/db",
		"clickhouse://a?secure=true":      "a:9440/",
		"http://[::1]/db":                 "[::1]:8123/db",
		"https://me:secure@a/db":          "a:8443/db",
	} {
		if config, err := parseDSN(dsn); err != nil || describe(config) != want {
			t.Errorf("%s: got %v, %v; want %s", dsn, config, err, want)
		}
	}
}
