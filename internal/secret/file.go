package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chatbot/internal/spell"
)

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// ReadFile reads a file of NAME=value lines, in which only these names may stand. A
// missing file is an empty one. Beside an error, it returns what it could read. No
// error quotes the file.
func ReadFile(path string, names []string) (map[string]Secret, error) {
	values := map[string]Secret{}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return values, nil
	}
	if err != nil {
		return values, fmt.Errorf("read the secrets: %w: make it a file that belongs to this user", err)
	}
	var errs []error
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
		errs = append(errs, fmt.Errorf("%s holds secrets, but is open to other users: run chmod 600 %[1]q", path))
	}
	for i, line := range lineEnd.Split(text, -1) {
		if err := readLine(strings.TrimSpace(line), names, values); err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", path, i+1, err))
		}
	}
	return values, errors.Join(errs...)
}

// readText reads a file as its byte-order mark says, if it has one.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

func readLine(line string, names []string, into map[string]Secret) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	name, rest, assigns := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	name = strings.ToUpper(strings.TrimSpace(name))
	rest, _, _ = strings.Cut(rest, " #")
	near, value := spell.Nearest(name, names, 2), Clean(rest)
	switch {
	case !assigns || near == "":
		return fmt.Errorf("write NAME=value, with one of the names %s. An agent's keys come from the environment", strings.Join(names, ", "))
	case near != name:
		return fmt.Errorf("unknown name: did you mean %s?", near)
	case into[name] != "" && into[name] != value:
		return fmt.Errorf("%s is set twice: remove one", name)
	}
	into[name] = value
	return nil
}

// Format writes values as [ReadFile] reads them.
func Format(values map[string]Secret) []byte {
	text := []byte("# Secrets of chatbot. Keep this file to yourself. A variable in the environment wins over its line here.\n")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			text = fmt.Appendf(text, "%s=%s\n", name, string(values[name]))
		}
	}
	return text
}
