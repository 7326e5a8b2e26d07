package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"chatbot/internal/agents"
	"chatbot/internal/checkup"
	"chatbot/internal/config"
)

// StateDir checks that a gateway could write there, without making it.
func StateDir(cfg *config.Config) (found checkup.Findings) {
	dir := cfg.StateDir
	err := unix.Access(dir+"/.", unix.W_OK)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		err = unix.Access(dir+"/.", unix.W_OK)
	}
	if err != nil {
		err = cfg.Blame("state_dir", fmt.Errorf("%s: %w: set state_dir to a directory that this user can write to", dir, err))
	}
	found.Judge(err, "%s can be written", cfg.StateDir)
	return found
}

// Sandbox fails a host with none, unless it can have none or no agent wants one.
func Sandbox(cfg *config.Config, host *agents.Host) (found checkup.Findings) {
	wanted := len(cfg.Repos) == 0
	for _, repo := range cfg.Repos {
		wanted = wanted || !strings.EqualFold(cfg.Agents[repo.Agent].Sandbox, "off")
	}
	switch {
	case host.NoSandbox == nil:
		found.Pass("bubblewrap works")
	case wanted && runtime.GOOS == "linux":
		found.Fail(`%v. To do without, set sandbox = "off" for each agent`, host.NoSandbox)
	default:
		found.Warn("%v", host.NoSandbox)
	}
	return found
}
