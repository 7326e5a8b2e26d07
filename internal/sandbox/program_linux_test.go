package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// home holds secrets beside the places where agents are installed. Each agent
// prints "started" and then every secret that it can find.
const home = `
for f in .npmrc .cargo/credentials.toml .local/share/other/token .local/bin/private .ssh/key src/agent/.env src/other/x lib/x; do put $f secret; done
put package.json {}
REPORT="echo started; grep -rls '^secret' '$PWD' || true"
interpreter() { put "$1/bin/$2" '#!/bin/sh\n. '"'$PWD/$1/lib/library'"'\nexec sh "$@"'; put "$1/lib/library" ""; }
interpreter .nvm/v22 node
`

func TestAgentInstalledInTheHomeStarts(t *testing.T) {
	s := probe(t)
	for name, c := range map[string]struct{ install, argv string }{
		"cargo": {`put .cargo/bin/agent "#!/bin/sh\n$REPORT"`, "agent"},
		"env":   {`put .cargo/bin/agent "#!/bin/sh\n$REPORT"`, "env A=b agent"},
		"npm": {`put .npm-global/lib/node_modules/dep/index.js "$REPORT"
			put .npm-global/lib/node_modules/@x/agent/cli.js "#!/usr/bin/env node\n. '$PWD/.npm-global/lib/node_modules/dep/index.js'"
			ln -s ../../.npm-global/lib/node_modules/@x/agent/cli.js .local/bin/agent`, "agent"},
		"uv": {`interpreter .local/share/uv/python/3.12.5 python3.12; ln -s 3.12.5 .local/share/uv/python/3.12
			V=$PWD/.local/share/uv/tools/agent; put $V/pyvenv.cfg ""; put $V/lib/main "$REPORT"
			put $V/bin/agent "#!$V/bin/python\n. $V/lib/main"
			ln -s $PWD/.local/share/uv/python/3.12/bin/python3.12 $V/bin/python; ln -s $V/bin/agent .local/bin/agent`, "agent"},
		"script in a package": {`put src/agent/package.json {}; put src/agent/util.js ""; put src/node_modules/dep.js "$REPORT"
			put src/agent/dist/main.js ". '$PWD/src/agent/util.js'; . '$PWD/src/node_modules/dep.js'"`, "node ~/src/agent/dist/main.js ~/.npmrc"},
		"script in the home": {`put main.js "$REPORT"`, "node ~/main.js"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := layout(t, home+c.install)
			t.Setenv("HOME", dir)
			t.Setenv("PATH", strings.Join(under(dir, ".local/bin", ".cargo/bin", ".nvm/v22/bin"), ":")+":/usr/bin:/bin")
			for _, hidden := range [][]string{{dir}, nil} {
				if got := run(t, s, Spec{Argv: strings.Fields(strings.ReplaceAll(c.argv, "~", dir)), Hidden: hidden}); got != "started" {
					t.Errorf("hiding %q: got %q", hidden, got)
				}
			}
			server := strings.Fields(strings.ReplaceAll(c.argv, "~", dir))
			spec := Spec{Argv: append([]string{"sh", "-c", `"$@"`, "sh"}, server...), Programs: [][]string{nil, {"missing"}, server}, Hidden: []string{dir}}
			if got := run(t, s, spec); got != "started" {
				t.Errorf("as a further program: got %q", got)
			}
		})
	}
}

func TestRealVirtualEnvironmentStarts(t *testing.T) {
	s, venv := probe(t), filepath.Join(t.TempDir(), "venv")
	if out, err := exec.CommandContext(t.Context(), "python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Skipf("no Python: %v %s", err, out)
	}
	got := run(t, s, Spec{Argv: []string{venv + "/bin/python", "-c", "import json, sys; print(sys.prefix)"}, Hidden: []string{os.Getenv("HOME")}})
	if got != venv {
		t.Errorf("got %q, want %q", got, venv)
	}
}

func TestProgramThatTheAgentCanWriteOpensNothing(t *testing.T) {
	dir := layout(t, `put key secret; put rw/agent "#!$PWD/key"; ln -s ../key rw/link`)
	for _, program := range under(dir, "rw/agent", "rw/link") {
		argv, err := (&Sandbox{}).Wrap(Spec{Argv: []string{program}, Writable: under(dir, "rw")})
		must(t, err)
		if strings.Contains(strings.Join(argv, " "), dir+"/key") {
			t.Errorf("%q", argv)
		}
	}
}
