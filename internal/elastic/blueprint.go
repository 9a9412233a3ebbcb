package elastic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	strictjson "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/elastic/eserr"
	"github.com/griddlehq/griddle/internal/index"
	"github.com/griddlehq/griddle/internal/index/mapping"
)

// decode reads a body that may be empty, and names any member that into lacks.
func decode(body []byte, into any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	if err := strictjson.Unmarshal(body, into, strictjson.RejectUnknownMembers(true)); err != nil {
		return eserr.New(http.StatusBadRequest, "x_content_parse_exception", "%v", mapping.Reword(err))
	}
	return nil
}

// blueprintBody is an index.Blueprint as requests and replies have it.
type blueprintBody struct {
	Settings  json.RawMessage      `json:"settings,omitempty"`
	Mappings  json.RawMessage      `json:"mappings,omitempty"`
	Aliases   map[string]aliasBody `json:"aliases,omitempty"`
	Lifecycle *lifecycleBody       `json:"lifecycle,omitempty"`
}

type lifecycleBody struct {
	Enabled       *bool  `json:"enabled,omitempty"`
	DataRetention string `json:"data_retention,omitempty"`
}

func (b blueprintBody) parse() (blueprint index.Blueprint, err error) {
	if string(b.Mappings) != "null" {
		blueprint.Mapping = b.Mappings
	}
	blueprint.Aliases = map[string]index.Alias{}
	for name, alias := range b.Aliases {
		blueprint.Aliases[name] = index.Alias(alias)
	}
	settings, retention, err := parseSettings(b.Settings)
	if err != nil {
		return blueprint, err
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	if blueprint.Settings = settings; retention != nil {
		blueprint.Retention = *retention
	}
	if b.Lifecycle != nil {
		blueprint.Retention, err = b.Lifecycle.retention()
	}
	return blueprint, err
}

func showBlueprint(blueprint index.Blueprint) blueprintBody {
	body := blueprintBody{Mappings: blueprint.Mapping, Aliases: map[string]aliasBody{}, Lifecycle: showLifecycle(blueprint.Retention)}
	for name, alias := range blueprint.Aliases {
		body.Aliases[name] = aliasBody(alias)
	}
	if len(blueprint.Settings) > 0 {
		body.Settings, _ = json.Marshal(nestSettings(blueprint.Settings)) // Maps of strings always encode.
	}
	return body
}

func (b lifecycleBody) retention() (time.Duration, error) {
	if b.Enabled != nil && !*b.Enabled {
		return 0, nil
	}
	return parseRetention(b.DataRetention)
}

func showLifecycle(retention time.Duration) *lifecycleBody {
	if retention == 0 {
		return nil
	}
	return &lifecycleBody{Enabled: new(true), DataRetention: showRetention(retention)}
}

const day = 24 * time.Hour

var (
	retentionPattern = regexp.MustCompile(`^([1-9][0-9]{0,4})([dhms])$`)
	retentionUnits   = map[string]time.Duration{"d": day, "h": time.Hour, "m": time.Minute, "s": time.Second}
)

func parseRetention(text string) (time.Duration, error) {
	if text == "" || text == "-1" {
		return 0, nil
	}
	match := retentionPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, eserr.IllegalArgument("[data_retention] must be a number from 1 to 99999 and a unit of d, h, m or s, not [%.50s]", text)
	}
	count, _ := strconv.Atoi(match[1]) // Five digits always parse.
	return time.Duration(count) * retentionUnits[match[2]], nil
}

func showRetention(retention time.Duration) string {
	units := []string{"d", "h", "m", "s"}
	unit := units[slices.IndexFunc(units, func(unit string) bool { return retention%retentionUnits[unit] == 0 })]
	return strconv.FormatInt(int64(retention/retentionUnits[unit]), 10) + unit
}

const retentionSetting = "index.lifecycle.data_retention"

// inertSettings are about shards, replicas, refreshes and Lucene's files, so no value of theirs could change an answer.
var inertSettings = mapping.Names{
	"index.number_of_shards", "index.number_of_replicas", "index.number_of_routing_shards", "index.auto_expand_replicas",
	"index.refresh_interval", "index.codec", "index.priority", "index.translog.*", "index.merge.*", "index.routing.allocation.*",
	"index.unassigned.*", "index.search.idle.*", "index.search.slowlog.*", "index.indexing.slowlog.*", "index.store.*",
	"index.requests.cache.enable", "index.queries.cache.enabled", "index.write.wait_for_active_shards", "index.soft_deletes.*",
}

// fixedSettings are taken only at the value that Griddle has.
var fixedSettings = map[string]string{
	"index.mapping.total_fields.limit": strconv.Itoa(mapping.MaxFields),
	"index.mapping.depth.limit":        strconv.Itoa(mapping.MaxDepth),
	"index.max_result_window":          "10000",
	"index.mode":                       "standard",
	"index.hidden":                     "false",
}

// parseSettings flattens settings. One that is null is "". Retention is nil unless they set it.
func parseSettings(body []byte) (settings map[string]string, retention *time.Duration, err error) {
	settings = map[string]string{}
	if parsed := gjson.ParseBytes(body); parsed.IsObject() {
		flatten("", parsed, settings)
	} else if parsed.Type != gjson.Null {
		return nil, nil, eserr.Parsing("[settings] must be an object")
	}
	if text, given := settings[retentionSetting]; given {
		delete(settings, retentionSetting)
		parsed, err := parseRetention(text)
		if err != nil {
			return nil, nil, err
		}
		retention = &parsed
	}
	for _, name := range sortedKeys(settings) {
		if value := settings[name]; !inertSettings.Match(name) && value != fixedSettings[name] && value != "" {
			return nil, nil, eserr.Unsupported("the setting [%.200s: %.100s]", name, value)
		}
	}
	return settings, retention, nil
}

const maxSettingBytes = 200

func flatten(path string, value gjson.Result, into map[string]string) {
	if !value.IsObject() || len(path) > maxSettingBytes {
		into["index."+strings.TrimPrefix(strings.TrimSuffix(path, "."), "index.")] = value.String()
		return
	}
	value.ForEach(func(key, member gjson.Result) bool {
		flatten(path+key.Str+".", member, into)
		return true
	})
}

func nestSettings(settings map[string]string) object {
	root := object{}
	for _, name := range sortedKeys(settings) {
		parent, rest := root, name
		for {
			key, below, nested := strings.Cut(rest, ".")
			child, isObject := parent[key].(object)
			if !nested || !isObject && parent[key] != nil {
				break
			}
			if child == nil {
				child = object{}
			}
			parent[key], parent, rest = child, child, below
		}
		parent[rest] = settings[name]
	}
	return root
}

// settingsOf are an index's own, and those that clients expect of every index.
func settingsOf(i *index.Index) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, i.Settings)
	settings["index.number_of_shards"] = cmp.Or(settings["index.number_of_shards"], "1")
	settings["index.number_of_replicas"] = cmp.Or(settings["index.number_of_replicas"], "0")
	settings["index.provided_name"], settings["index.uuid"] = i.Name, uuidOf(i)
	settings["index.creation_date"] = strconv.FormatInt(i.Created().UnixMilli(), 10)
	if i.Retention > 0 {
		settings[retentionSetting] = showRetention(i.Retention)
	}
	if i.IsView() {
		settings["index.blocks.write"] = "true"
	}
	return settings
}

func uuidOf(i *index.Index) string {
	if i.IsView() {
		return i.Name
	}
	return strconv.FormatUint(i.ID, 36)
}
