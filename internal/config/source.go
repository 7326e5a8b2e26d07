package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// source remembers where each setting came from, for error messages.
type source struct {
	file string
	// places maps a dotted key, or "key=value" for an item of a list, to
	// "file:line" or to a flag.
	places map[string]string
}

// File is the path of the config file, or "" if there is none.
func (c *Config) File() string { return c.source.file }

// Blame returns err as a fault of the setting with this dotted key, prefixed with
// where the operator wrote it. For one item of a list, the key ends in "=item".
func (c *Config) Blame(key string, err error) error {
	name, _, _ := strings.Cut(key, "=")
	for _, candidate := range append([]string{key}, parents(name)...) {
		place, ok := c.source.places[strings.ToLower(candidate)]
		if strings.HasPrefix(place, "--") {
			return fmt.Errorf("%s: %w", place, err)
		}
		if ok {
			return fmt.Errorf("%s: %s: %w", place, name, err)
		}
	}
	return err
}

// BlameRepo points at the line of a repo that its error is most likely about.
func (c *Config) BlameRepo(name string, err error) error {
	key := "url"
	if repo := c.Repos[name]; repo.Branch != "" && strings.Contains(err.Error(), "branch") {
		key = "branch"
	} else if repo.Path != "" {
		key = "path"
	}
	return c.Blame("repos."+name+"."+key, err)
}

// parents returns "a.b.c", "a.b" and "a".
func parents(key string) []string {
	if parent, _, ok := strings.CutLast(key, "."); ok {
		return append([]string{key}, parents(parent)...)
	}
	return []string{key}
}

func (s source) note(key, place string) { s.places[strings.ToLower(key)] = place }

// forget blames a flag for a table and all that the file had under that name.
func (s source) forget(key, flag string) {
	maps.DeleteFunc(s.places, func(k, _ string) bool { return strings.HasPrefix(k, strings.ToLower(key)+".") })
	s.note(key, flag)
}

// index notes the line of every key and list item in a file that has parsed. It
// refuses a setting that is there in two letter cases, of which the last would win.
func (s source) index(data []byte) error {
	var p unstable.Parser
	p.Reset(data)
	at := func(n *unstable.Node) string { return fmt.Sprintf("%s:%d", s.file, p.Shape(n.Raw).Start.Line) }
	var table []string
	set := map[string]string{}
	for p.NextExpression() {
		expression := p.Expression()
		if expression.Kind != unstable.KeyValue {
			table = nil
		}
		key, place := slices.Clone(table), ""
		for parts := expression.Key(); parts.Next(); {
			key, place = append(key, string(parts.Node().Data)), at(parts.Node())
		}
		name := strings.Join(key, ".")
		s.note(name, place)
		if expression.Kind != unstable.KeyValue {
			table = key
			continue
		}
		if first := set[canonical(key)]; first != "" {
			return fmt.Errorf("%s: %s is also set at %s: keep one", place, name, first)
		}
		set[canonical(key)] = place
		if value := expression.Value(); value.Kind == unstable.Array {
			for items := value.Children(); items.Next(); {
				s.note(name+"="+string(items.Node().Data), at(items.Node()))
			}
		}
	}
	return nil
}
