package demoagent

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"chatbot/internal/markdown"
)

const (
	maxFileSize = 1 << 20
	// maxMatches is how many matching files end a search.
	maxMatches   = 20_000
	citedFiles   = 3
	linesPerFile = 3
	maxQuoted    = 160
)

var (
	definition = regexp.MustCompile(`^\s*(?:export |pub |public |async )*(?:func|def|fn|function|class|type|struct|interface|const|#+) `)
	// secondary matches tests and other people's code.
	secondary = regexp.MustCompile(`(?:^|[/_.])(?:tests?|testdata|spec|vendor|node_modules|lock|sum|min)(?:[/_.]|$)`)
)

// wordSet has a bit for each word of the question.
type wordSet uint

// match is a file that has some of the words.
type match struct {
	path          string
	inPath, found wordSet
	lines         []citation // the best few
	count         int        // of all the lines that matched
	score         float64
}

type citation struct {
	number int
	text   string
	merit  int
}

type findings struct {
	best              []match
	searched, matched int
	// partial is set if the search ended before it had seen every file.
	partial bool
}

// search looks through text files until it has seen them all or ctx ends.
func search(ctx context.Context, files fs.FS, words []string) (findings, error) {
	stems := make([]string, len(words))
	for i, word := range words {
		stems[i] = stem(word)
	}
	var f findings
	var matches []match
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == ".":
			return err
		case ctx.Err() != nil || len(matches) == maxMatches:
			f.partial = true
			return fs.SkipAll
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || path == findingsFile:
			return nil
		}
		if text, ok := readText(files, path, entry); ok {
			f.searched++
			if m := scan(path, text, stems); m.found|m.inPath != 0 {
				matches = append(matches, m)
			}
		}
		return nil
	})
	rank(matches, len(stems), f.searched)
	f.best, f.matched = matches[:min(len(matches), citedFiles)], len(matches)
	return f, err
}

// readText returns a file's content, unless it is a link, huge, binary or unreadable.
func readText(files fs.FS, path string, entry fs.DirEntry) (string, bool) {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return "", false
	}
	content, err := fs.ReadFile(files, path)
	return string(content), err == nil && bytes.IndexByte(content, 0) < 0 && utf8.Valid(content)
}

func wordsIn(text string, stems []string) (set wordSet) {
	lower := strings.ToLower(text)
	for i, stem := range stems {
		if mentions(text, lower, stem) {
			set |= 1 << i
		}
	}
	return set
}

// scan keeps the lines with the most words and, among those, definitions.
func scan(path, text string, stems []string) match {
	m := match{path: path, inPath: wordsIn(path, stems)}
	number := 0
	for line := range strings.Lines(text) {
		number++
		set := wordsIn(line, stems)
		if set == 0 {
			continue
		}
		m.found |= set
		m.count++
		merit := 2 * bits.OnesCount(uint(set))
		if definition.MatchString(line) {
			merit++
		}
		m.lines = append(m.lines, citation{number, line, merit})
		slices.SortStableFunc(m.lines, func(a, b citation) int { return b.merit - a.merit })
		m.lines = m.lines[:min(len(m.lines), linesPerFile)]
	}
	for i, c := range m.lines { // a copy lets go of the file
		m.lines[i].text = strings.Clone(markdown.Shorten(strings.TrimSpace(c.text), maxQuoted, markdown.Runes))
	}
	return m
}

// rank puts first the files with the most words. A rare word counts for more, and
// so do words in the path, on one line, or on many.
func rank(matches []match, words, searched int) {
	files := make([]float64, words)
	for _, m := range matches {
		for i := range files {
			files[i] += float64((m.found | m.inPath) >> i & 1)
		}
	}
	for i := range matches {
		m := &matches[i]
		for word, n := range files {
			weight := math.Log(1 + float64(searched)/max(n, 1))
			m.score += weight * (float64(m.found>>word&1) + float64(m.inPath>>word&1)/2)
		}
		if m.count > 0 {
			m.score *= 1 + float64(m.lines[0].merit)/10 + math.Log(float64(m.count))/10
		}
		if secondary.MatchString(m.path) {
			m.score /= 2
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
}
