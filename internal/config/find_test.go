package config

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestTheUsersFileHoldsWhereThereIsNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	repo := func(flags Flags) string {
		t.Helper()
		c, err := Load(flags)
		if err != nil {
			t.Fatal(err)
		}
		return sortedKeys(c.Repos)[0]
	}
	if err := errors.Join(os.Mkdir(filepath.Dir(UserFile()), 0o700), os.WriteFile(UserFile(), []byte("repos.users.path = 'x'"), 0o600)); err != nil {
		t.Fatal(err)
	}
	enclosing := t.TempDir()
	got := [4]string{repo(Flags{}), repo(Flags{DefaultRepo: enclosing}), repo(Flags{DefaultRepo: enclosing, Config: UserFile()})}
	if err := os.WriteFile(defaultFile, []byte("repos.local.path = 'x'"), 0o600); err != nil {
		t.Fatal(err)
	}
	got[3] = repo(Flags{})
	if want := [4]string{"users", filepath.Base(enclosing), "users", "local"}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
