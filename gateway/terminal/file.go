package terminal

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"chatbot/gateway"
)

// fileLines frames a file. A patch goes without a margin, so that piped output
// applies: all its lines start with an ASCII character, and none of the gateway's
// do. It is saved as well if it would not survive, as tabs do not on a terminal.
func fileLines(file gateway.File, onTerminal bool) []line {
	patch := path.Ext(file.Name) == ".patch"
	lines := []line{gatewayLine("📎 "+file.Name, bold)}
	exact := true
	for text := range strings.Lines(file.Content) {
		l := line{margin: textMargin, text: strings.TrimSuffix(text, "\n"), code: true}
		if patch && text[0] < utf8.RuneSelf {
			l.margin, l.style = "", diffStyle(text)
		}
		exact = exact && printable(l.text) == l.text
		lines = append(lines, l)
	}
	end := "End of " + file.Name + "."
	if !exact {
		end += " Its control characters are shown as symbols."
	}
	lines = append(lines, gatewayLine(end, dim))
	if !patch || exact && !onTerminal {
		return lines
	}
	saved, err := savePatch(file.Content)
	if err != nil {
		return append(lines, gatewayLine(fmt.Sprintf("⚠️ It could not be saved: %v", err), normal))
	}
	return append(lines, gatewayLine("It is saved as "+saved, normal))
}

func savePatch(content string) (name string, err error) {
	file, err := os.CreateTemp("", "chatbot-*.patch")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}
