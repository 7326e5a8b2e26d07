package terminal

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"chatbot/gateway"
)

// fileLines frames a file. A patch goes without a margin, so that piped output
// applies: all its lines start with an ASCII character, and none of the gateway's
// do. It is saved as well if it would not survive, as tabs do not on a terminal.
// What is not text is only saved.
func fileLines(file gateway.File, onTerminal bool) []line {
	patch := path.Ext(file.Name) == ".patch"
	lines := []line{gatewayLine("📎 "+file.Name, bold)}
	if !patch && (!utf8.ValidString(file.Content) || strings.Contains(file.Content, "\x00")) {
		return append(lines, save(file))
	}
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
	return append(lines, save(file))
}

// plainExtension keeps of a name only what tells a viewer the file's kind.
var plainExtension = regexp.MustCompile(`\.\w{1,10}$`)

// save puts a file among the temporary ones, and says where.
func save(file gateway.File) line {
	saved, err := os.CreateTemp("", "chatbot-*"+plainExtension.FindString(file.Name))
	if err == nil {
		_, err = saved.WriteString(file.Content)
		err = errors.Join(err, saved.Close())
	}
	if err != nil {
		return gatewayLine(fmt.Sprintf("⚠️ It could not be saved: %v", err), normal)
	}
	return gatewayLine("It is saved as "+saved.Name(), normal)
}
