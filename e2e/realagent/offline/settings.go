package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

type (
	decoder func([]byte, any) error
	encoder func(any) ([]byte, error)
)

// overlay adds the caller's top-level settings, which may be empty, to ours.
func overlay(decode decoder, encode encoder, ours, theirs string) ([]byte, error) {
	settings := map[string]any{}
	err := decode([]byte(ours), &settings)
	if err == nil && theirs != "" {
		err = decode([]byte(theirs), &settings)
	}
	if err != nil {
		return nil, err
	}
	return encode(settings)
}

// addSettings adds ours to a file in the home, where that does not have them.
func addSettings(decode decoder, encode encoder, name, ours string) error {
	path := filepath.Join(os.Getenv("HOME"), name)
	theirs, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	merged, err := overlay(decode, encode, ours, string(theirs))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	_ = os.Remove(path) // never write through a link to somebody's real settings
	return os.WriteFile(path, merged, 0o600)
}
