package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// storage is the directory for the sessions and remembered approvals of cwd.
func (a *agent) storage(cwd string) string {
	if !a.Anvil {
		return filepath.Join(cmp.Or(os.Getenv("HOME"), os.TempDir()), ".scriptedagent")
	}
	return filepath.Join(resolve(cwd, cmp.Or(os.Getenv("BROKK_SESSION_STORAGE_ROOT"), checkout(cwd))), ".brokk")
}

// checkout is the main git checkout around cwd, or else cwd.
func checkout(cwd string) string {
	for dir := cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		if _, err := os.Stat(git); err != nil {
			continue
		}
		link, _ := os.ReadFile(git)
		if main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); linked {
			return main
		}
		return dir
	}
	return cwd
}

func resolve(cwd, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

// sessionFile has the name that Anvil uses, though it holds JSON.
func (a *agent) sessionFile(cwd, id string) string {
	return filepath.Join(a.storage(cwd), "sessions", filepath.Base(id)+".zip")
}

func (a *agent) read(file string) *session {
	s := &session{config: a.defaults()}
	if !readJSON(file, s) {
		return nil
	}
	return s
}

func (a *agent) save(s *session) {
	s.UpdatedAt = time.Now()
	warn(writeFile(a.sessionFile(s.Cwd, s.ID), marshal(s)))
}

func (a *agent) permissionsFile(cwd string) string {
	return filepath.Join(a.storage(cwd), "permissions.json")
}

// remembered lists the "always" approvals. Anvil trusts its file as it finds it.
func (a *agent) remembered(cwd string) []string {
	if !a.Anvil {
		return a.always
	}
	var file struct{ AlwaysAllow []string }
	readJSON(a.permissionsFile(cwd), &file)
	return file.AlwaysAllow
}

func (a *agent) remember(cwd, key string) {
	a.always = append(a.remembered(cwd), key)
	if a.Anvil {
		warn(writeFile(a.permissionsFile(cwd), marshal(object{"alwaysAllow": a.always})))
	}
}

func readJSON(file string, into any) (ok bool) {
	data, err := os.ReadFile(file)
	return err == nil && json.Unmarshal(data, into) == nil
}

// writeFile leaves the old content or the new, whenever the process is killed.
func writeFile(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(file+".tmp", data, 0o644); err != nil {
		return err
	}
	return os.Rename(file+".tmp", file)
}
