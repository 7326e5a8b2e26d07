package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxInterpreters bounds a chain such as script, env, node.
const maxInterpreters = 6

var (
	runsScripts = regexp.MustCompile(`^(node|nodejs|bun|python[0-9.]*|sh|bash)$`)
	// hasLibrary matches the programs that keep part of themselves in ../lib.
	hasLibrary = regexp.MustCompile(`^(node|python[0-9.]*)$`)
)

// needCommand makes readable what a command needs to start. It shows single
// files, and only those directories that hold installed code by convention.
func (v *view) needCommand(argv []string, depth int) {
	if len(argv) == 0 || depth == 0 {
		return
	}
	program, err := lookPath(argv[0])
	if err != nil {
		return // starting it will say so
	}
	v.needProgram(program, depth)
	name, operands := filepath.Base(program), argv[1:]
	for len(operands) > 0 && (strings.HasPrefix(operands[0], "-") || name == "env" && strings.Contains(operands[0], "=")) {
		operands = operands[1:]
	}
	switch {
	case name == "env":
		v.needCommand(operands, depth-1)
	case runsScripts.MatchString(name) && len(operands) > 0 && filepath.IsAbs(operands[0]) && isFile(operands[0]):
		v.needProgram(operands[0], depth-1)
	}
}

func (v *view) needProgram(path string, depth int) {
	file, trusted := v.need(path)
	if !trusted {
		return
	}
	// A virtual environment's python is a link out of it, so look at both ends.
	for _, end := range []string{path, file} {
		if venv := filepath.Dir(filepath.Dir(end)); isFile(filepath.Join(venv, "pyvenv.cfg")) && v.needDir(venv) {
			v.needCommand([]string{filepath.Join(venv, "bin", "python")}, depth-1)
		}
	}
	if bin := filepath.Dir(file); hasLibrary.MatchString(filepath.Base(file)) && filepath.Base(bin) == "bin" {
		v.needDir(filepath.Join(filepath.Dir(bin), "lib"))
	}
	interpreter := shebang(file)
	v.needCommand(interpreter, depth-1)
	if isJavaScript(file, interpreter) {
		v.needPackages(file)
	}
}

func isJavaScript(file string, interpreter []string) bool {
	return strings.Contains(file, "/node_modules/") ||
		slices.Contains([]string{".js", ".mjs", ".cjs", ".ts"}, filepath.Ext(file)) ||
		slices.ContainsFunc(interpreter, func(word string) bool { return filepath.Base(word) == "node" })
}

// needPackages shows a script's package, and the places where Node looks for others.
func (v *view) needPackages(script string) {
	dirs := parents(script)
	for _, dir := range slices.Backward(dirs) {
		v.needDir(filepath.Join(dir, "node_modules"))
	}
	i := slices.IndexFunc(dirs, func(dir string) bool { return isFile(filepath.Join(dir, "package.json")) })
	if i < 0 || v.at(dirs[i]).visible() || !v.needDir(dirs[i]) {
		return
	}
	// Outside node_modules, it is somebody's working copy.
	entries, _ := os.ReadDir(dirs[i]) // what we cannot list holds nothing that we could name
	for _, entry := range entries {
		if path := filepath.Join(dirs[i], entry.Name()); strings.HasPrefix(entry.Name(), ".") && entry.Type()&os.ModeSymlink == 0 && v.rules[path] == absent && !within(script, path) {
			v.rules[path] = hidden
		}
	}
}

// needDir is need for a directory that we only guessed at, so never one that
// holds the operator's home.
func (v *view) needDir(dir string) bool {
	p, err := resolve(dir)
	if err != nil || !isDir(dir) || p.real == "/" {
		return false
	}
	if home, err := resolve(os.Getenv("HOME")); err == nil && within(home.real, p.real) {
		return false
	}
	_, trusted := v.need(dir)
	return trusted
}

// shebang returns the words of a script's #! line.
func shebang(file string) []string {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256)) // as much as the kernel reads
	line, _, _ := strings.Cut(string(head), "\n")
	if command, ok := strings.CutPrefix(line, "#!"); ok {
		return strings.Fields(command)
	}
	return nil
}
