package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const defaultFile = "chatbot.toml"

// UserFile is the config that holds wherever this user is. It need not exist.
func UserFile() string {
	return absolute(filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "chatbot", defaultFile), "/")
}

// SecretsFile is where the secrets that go with a config file are, or "" with no such file.
func SecretsFile(config string) string {
	if config == "" {
		return ""
	}
	return strings.TrimSuffix(config, ".toml") + ".secrets"
}

// Find returns the file that the flag names, or else the working directory's, or
// else the user's, or else "".
func Find(flags Flags) (string, error) {
	switch {
	case strings.HasPrefix(flags.Config, "~"): // a shell leaves it after "--config="
		return absolute(flags.Config, "."), nil
	case flags.Config != "":
		return flags.Config, nil
	case exists(defaultFile):
		// A config can run any program, and a repository's content is trusted with nothing.
		if CheckoutOf(".") != "" || flags.Repo != "" && sameFile(flags.Repo, ".") {
			return "", fmt.Errorf("%s here may have come with the repository, so it is not read unasked: if it is yours, add --config %[1]s", defaultFile)
		}
		return defaultFile, nil
	case exists(UserFile()):
		return UserFile(), nil
	}
	return "", nil
}

// CheckoutOf returns the top of the git checkout that a path is in, or "". The
// path need not exist.
func CheckoutOf(path string) string {
	for dir := absolute(path, "."); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
