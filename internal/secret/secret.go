// Package secret reads the gateway's secrets, and keeps known values out of all
// that it writes.
package secret

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// Secret is a value that prints as [Mask] in every form. Convert it to a string to use it.
type Secret string

func (Secret) String() string { return Mask }

// GoString covers %#v.
func (Secret) GoString() string { return Mask }

// LogValue covers slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(Mask) }

// MarshalText covers a struct that is logged as JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(Mask), nil }

// Take reads the variable name, or else the file that name_FILE names, which it
// also returns. It removes the variable, so that no child can inherit it.
func Take(name string) (value Secret, file string, err error) {
	text, file := os.Getenv(name), os.Getenv(name+"_FILE")
	if text != "" && file != "" {
		return "", "", fmt.Errorf("both %s and %s_FILE are set: unset one", name, name)
	}
	if file != "" {
		if text, err = readText(file); err != nil {
			return "", "", fmt.Errorf("%s_FILE: %w", name, err)
		}
		if strings.TrimSpace(text) == "" {
			return "", "", fmt.Errorf("%s_FILE: %s is empty", name, file)
		}
	}
	return Clean(text), file, os.Unsetenv(name)
}

// Clean strips what copying and saving put around a secret.
func Clean(text string) Secret {
	return Secret(strings.Trim(text, " \t\r\n\u00a0\u200b\ufeff\"'“”‘’"))
}
