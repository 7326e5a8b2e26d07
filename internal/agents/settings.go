package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/tailscale/hujson"
)

// settings are the top-level keys of an agent's settings file.
type settings = map[string]any

// operatorSettings reads a file in the operator's home, if it is there, and returns
// the keys that match. A thread gets those about models and logins. What the operator
// allows, hooks in or connects to at their own desk is not meant for everyone in a chat.
func operatorSettings(name string, decode func([]byte, any) error, keep *regexp.Regexp) (settings, error) {
	var all settings
	data, err := os.ReadFile(inHome(name))
	if err == nil {
		err = decode(data, &all)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the settings in %s: %w", inHome(name), err)
	}
	return matching(all, keep), nil
}

// matching never returns nil.
func matching(all settings, keep *regexp.Regexp) settings {
	kept := settings{}
	for key, value := range all {
		if keep.MatchString(key) {
			kept[key] = value
		}
	}
	return kept
}

// decodeJSONC reads JSON that may have comments.
func decodeJSONC(data []byte, into any) error {
	data, err := hujson.Standardize(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
