package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chatbot/internal/spell"
)

// read decodes the file over the defaults. No error quotes the file, where
// someone may have put a token.
func (c *Config) read() error {
	data, err := os.ReadFile(c.source.file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return fmt.Errorf("read the config: %w", err)
	}
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var errs []error
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			errs = append(errs, fmt.Errorf("%s:%d: unknown key %s: %s", c.source.file, line, strings.Join(e.Key(), "."), cureForKey(e.Key())))
		}
		return errors.Join(errs...)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %s", c.source.file, line, explain(bad, bytes.Split(data, []byte("\n"))[max(line, 1)-1]))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.source.file, err)
	}
	return c.source.index(data)
}

func explain(bad *toml.DecodeError, line []byte) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	switch t := typeAt(bad.Key()); {
	case t != nil && strings.HasPrefix(message, "cannot "):
		message = "must be " + describe(t)
	case bytes.ContainsAny(line, "“”‘’"):
		message = `curly quotes are not TOML: use straight ones, as in "text"`
	case bytes.ContainsAny(line, "\u00a0\u202f\u200b"):
		message = "there is a no-break or invisible space here: type an ordinary one"
	case strings.HasSuffix(message, "at start of value"):
		message += ": put text in quotes"
	}
	if len(bad.Key()) > 0 {
		return strings.Join(bad.Key(), ".") + ": " + message
	}
	return message
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[Duration]():
		return `a length of time, such as "15m"`
	case t.Kind() == reflect.Slice:
		return `a list of text in quotes, such as ["a", "b"]`
	case t.Kind() == reflect.String:
		return "text in quotes"
	case t.Kind() == reflect.Bool:
		return "true or false, without quotes"
	case t.Kind() == reflect.Float64:
		return "a number, without quotes"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "a table, such as [repos.demo] or [access]"
	default:
		return "a whole number, without quotes"
	}
}

func cureForKey(key []string) string {
	last := strings.ToLower(key[len(key)-1])
	if strings.Contains(last, "token") || strings.Contains(last, "redis") {
		return "secrets come from the environment or the secrets file, as SLACK_BOT_TOKEN or REDIS_URL"
	}
	known := keysOf(typeAt(key[:len(key)-1]))
	if near := spell.Nearest(last, known, 2); near != "" {
		return "did you mean " + near + "?"
	}
	if places := placesOf(last); len(places) > 0 {
		return "move it " + strings.Join(places, " or ")
	}
	return "the keys there are " + strings.Join(known, ", ")
}

// placesOf says where a key belongs. One that is added at the end of a file lands
// in whichever table is last.
func placesOf(key string) (places []string) {
	for _, top := range keysOf(typeAt(nil)) {
		t, table := typeAt([]string{top}), top
		if t.Kind() == reflect.Map {
			t, table = t.Elem(), top+".<name>"
		}
		if top == key && t.Kind() != reflect.Struct {
			places = append(places, "to the top of the file, above every [table]")
		} else if slices.Contains(keysOf(t), key) {
			places = append(places, "under ["+table+"]")
		}
	}
	return places
}

// canonical spells a key as the decoder takes it: a setting's name in any letter
// case is that setting, while the operator's own names keep theirs.
func canonical(key []string) string {
	parts := slices.Clone(key)
	for i := range parts {
		if keysOf(typeAt(key[:i])) != nil {
			parts[i] = strings.ToLower(parts[i])
		}
	}
	return fmt.Sprintf("%q", parts)
}

// typeAt is the type of the setting with this key, or nil.
func typeAt(key []string) reflect.Type {
	t := reflect.TypeFor[Config]()
	for _, part := range key {
		if i := slices.Index(keysOf(t), strings.ToLower(part)); i >= 0 {
			t = t.Field(i).Type
		} else if t.Kind() == reflect.Map {
			t = t.Elem()
		} else {
			return nil
		}
	}
	return t
}

func keysOf(t reflect.Type) (keys []string) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
