package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

const (
	// attachmentsDir is in the checkout, since agents' file tools reach no further.
	attachmentsDir = ".chatbot-attachments"
	// The longest parts of a name, in characters of up to four bytes.
	maxStem, maxExtension = 48, 10
	maxNamesakes          = 1000
)

// Attach saves a file in a folder of attachments, which is no part of the
// thread's changes, and returns its path from the checkout. The folder's name
// and the file's may be any text. It overwrites nothing: a name that is taken
// gets a number.
func (w *Workspace) Attach(folder, name string, data []byte) (string, error) {
	folder = plainName(folder)
	name, err := w.attach(folder, plainName(name), data)
	if err != nil {
		return "", fmt.Errorf("save an attachment: %w", err)
	}
	return path.Join(attachmentsDir, folder, name), nil
}

func (w *Workspace) attach(folder, name string, data []byte) (string, error) {
	checkout, err := w.openCheckout()
	if err != nil {
		return "", err
	}
	defer checkout.Close()
	all, err := makeWithin(checkout, attachmentsDir)
	if err != nil {
		return "", err
	}
	defer all.Close()
	// No rule of the repository's can overrule one that is this close.
	if err := createFile(all, ".gitignore", 0, strings.NewReader("*\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	dir, err := makeWithin(all, folder)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 2; ; n++ {
		if err := createFile(dir, name, 0, bytes.NewReader(data)); !errors.Is(err, fs.ErrExist) || n > maxNamesakes {
			return name, err
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

func makeWithin(parent *os.Root, name string) (*os.Root, error) {
	if err := parent.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return openWithin(parent, name)
}

var oddCharacters = regexp.MustCompile(`[^\pL\pM\pN._-]+`)

// plainName turns any text into a short file name that is not hidden, and needs
// no quoting in a shell or a prompt.
func plainName(text string) string {
	name := strings.TrimLeft(oddCharacters.ReplaceAllString(text, "_"), "._-")
	extension := path.Ext(name)
	return fmt.Sprintf("%.*s%.*s", maxStem, cmp.Or(strings.TrimSuffix(name, extension), "file"), maxExtension, extension)
}
