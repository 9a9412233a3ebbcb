package importer

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func parquetOf[T any](rows ...T) string {
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(100)); err != nil {
		panic(err)
	}
	return out.String()
}

type plainRow struct {
	Time  int64 `parquet:"time,timestamp(microsecond)"`
	User  int32
	Event string
}

func TestParquetTypes(t *testing.T) {
	type visit struct {
		At    int64   `parquet:"at,timestamp(millisecond)"`
		Pages []int32 `parquet:"pages"`
	}
	type row struct {
		Time    int64 `parquet:"time,timestamp(nanosecond)"`
		User    uint64
		Event   string
		UUID    [16]byte          `parquet:"uuid,uuid"`
		Born    int32             `parquet:"born,date"`
		Missing *string           `parquet:"missing,optional"`
		Price   int64             `parquet:"price,decimal(2:18)"`
		Refund  [4]byte           `parquet:"refund,decimal(1:9)"`
		Ratio   float32           `parquet:"ratio"`
		Tags    []string          `parquet:"tags,list"`
		Props   map[string]string `parquet:"props"`
		Visits  [][]visit         `parquet:"visits,list"`
		Valid   bool              `parquet:"valid"`
	}
	file := parquetOf(row{
		Time: logStart.UnixNano(), User: 1 << 63, Event: "e", UUID: [16]byte{15: 1}, Born: 365, Price: 1999,
		Refund: [4]byte{0xff, 0xff, 0xff, 0xf1}, Ratio: 0.1, Tags: []string{"a", "b"}, Props: map[string]string{"k": "v"}, Valid: true,
		Visits: [][]visit{{{Pages: []int32{1, 2}}, {At: 1000}}, {}},
	})
	want := []string{`{"event":"e","timestamp":"2026-03-01T10:00:00.000Z","distinct_id":"9223372036854775808","properties":` +
		`{"k":"v","born":"1971-01-01","price":19.99,"ratio":0.1,"refund":-1.5,"tags":["a","b"],"valid":true,` +
		`"visits":[[{"at":"1970-01-01T00:00:00Z","pages":[1,2]},{"at":"1970-01-01T00:00:01Z","pages":[]}],[]]}}`}
	for name, content := range map[string]string{"events": file, "events.gz": gzipped(file), "events.parquet.br": file} {
		r := importPaths(t.Context(), Options{}, save(t, name, content))
		wantRejections(t, r, nil)
		same(t, spelled(r.events), want)
		same(t, r.events[0].ID, "00000000-0000-0000-0000-000000000001")
	}
}

func TestParquetRowsAcrossGroups(t *testing.T) {
	rows, csv := make([]plainRow, 250), "time,user,event\n"
	for i := range rows {
		rows[i] = plainRow{logStart.UnixMicro(), int32(i / 2), fmt.Sprint("e", i/2)}
		csv += fmt.Sprintf("%s,%d,e%[2]d\n", logStart.Format(time.RFC3339), i/2)
	}
	same(t, mustImport(t, Options{}, parquetOf(rows...)), mustImport(t, Options{}, csv))

	rows[200].Event = "\xff"
	wantRejections(t, importText(Options{}, parquetOf(rows...)), map[int]string{201: "binary"})
}

func TestParquetLocalTimesNeedAZone(t *testing.T) {
	file := parquetOf(struct {
		Time        int64 `parquet:"time,timestamp(millisecond:local)"`
		User, Event string
	}{logStart.UnixMilli(), "u", "e"})
	wantError(t, importText(Options{}, file).err, "--timezone")
	same(t, mustImport(t, Options{Timezone: zone(t, "Asia/Tokyo")}, file)[0].Timestamp, logStart.Add(-9*time.Hour))
}
