package workspace

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// These helpers are for our own files and the operator's, never an agent's.

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// replaceFile leaves either the old content or all of the new.
func replaceFile(path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "tmp_")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

func writeJSON[T tip | record](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replaceFile(path, content)
}

func readJSON[T tip | record](path string, value *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, value)
}
