package sqlparse

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// localSources take no credentials. Any other table function may, in any position or inside a URL.
	localSources = []string{
		"numbers", "numbers_mt", "zeros", "zeros_mt", "generate_series", "generateSeries", "generateRandom", "values", "format",
		"file", "merge", "dictionary", "view",
	}
	// wrappingSources take none either, but may be given another table function.
	wrappingSources = []string{"cluster", "clusterAllReplicas", "loop"}
	// keyedFunctions take a mode, a text, and then a key.
	keyedFunctions = []string{"encrypt", "decrypt", "tryDecrypt", "aes_encrypt_mysql", "aes_decrypt_mysql", "HMAC"}
	secretSetting  = regexp.MustCompile(`password|secret|token$|_url$`)
)

// HideSecrets masks what may be a password or a key in statements that are shown
// together, and the aliases, parameters and equal strings that would give it away.
func (m Masks) HideSecrets(statements ...*Node) {
	var secrets []*Node
	standFor := map[string][]*Node{}
	for n := range (&Node{Args: statements}).All() {
		secrets = append(secrets, m.secretsOf(n)...)
		if n.Alias != "" {
			standFor[n.Alias] = append(standFor[n.Alias], n)
		}
		if n.IsString() {
			standFor[n.glue[0]] = append(standFor[n.glue[0]], n)
		}
		if n.Is("equals") && strings.HasPrefix(n.Arg(0).Name, "param_") {
			standFor[n.Arg(0).Name] = append(standFor[n.Arg(0).Name], n.Arg(1))
		}
	}
	for i := 0; i < len(secrets); i++ {
		for n := range secrets[i].All() {
			var spelling string
			switch {
			case n.IsString():
				m.hide(n)
				spelling = n.glue[0]
			case n.Of(Param):
				spelling = "param_" + n.Name
			case n.Of(Name):
				spelling = n.Name
			}
			secrets = append(secrets, standFor[spelling]...)
			delete(standFor, spelling)
		}
	}
}

// secretsOf lists the expressions that n itself takes for credentials.
func (m Masks) secretsOf(n *Node) (secrets []*Node) {
	switch {
	case n.Of(Select):
		for _, source := range n.Sources() {
			secrets = append(secrets, m.credentialsOf(source)...)
		}
	case n.IsMembership():
		return m.credentialsOf(n.Arg(1))
	case n.Is(keyedFunctions...):
		return n.Args[min(2, len(n.Args)):]
	case n.isSettings():
		for _, setting := range n.Args {
			if setting.Is("equals") && !strings.HasPrefix(setting.Arg(0).Name, "param_") && secretSetting.MatchString(setting.Arg(0).Name) {
				secrets = append(secrets, setting.Arg(1))
			}
		}
	}
	return secrets
}

// credentialsOf lists a table function's arguments, and masks its bare words, which
// ClickHouse takes for strings. The first may name a collection, and stays.
func (m Masks) credentialsOf(source *Node) (secrets []*Node) {
	// A view is given nothing but "name = value".
	positional := func(argument *Node) bool { return !argument.Is("equals") }
	if !source.Of(Call) || source.pure || source.Is(localSources...) || !slices.ContainsFunc(source.Args, positional) {
		return nil
	}
	for i, argument := range source.Args {
		if source.Is(wrappingSources...) {
			secrets = append(secrets, m.credentialsOf(argument)...)
			continue
		}
		if !positional(argument) && argument.Arg(0).Of(Name) {
			argument = argument.Arg(1)
		}
		if i > 0 && argument.Of(Name) && len(argument.Path) == 1 {
			m.hide(argument)
		}
		secrets = append(secrets, argument)
	}
	return secrets
}
