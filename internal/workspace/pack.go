package workspace

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
)

// The two parts of a snapshot are gzip streams. One holds a line of counts and
// then a patch; the other a tar of regular files. Stores keep them, so later
// releases must still read these formats.

const (
	countsLine = "%d %d %d\n"
	maxName    = 255
)

// zips saves the megabyte of tables that each new writer takes, after every turn.
var zips = sync.Pool{New: func() any {
	zip, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // it fails only for a bad level
	return zip
}}

// compress returns what write wrote, or ErrTooLarge as soon as that takes more than limit.
func compress(limit int, write func(io.Writer) error) ([]byte, error) {
	out := capped{limit: limit, strict: true}
	zip := zips.Get().(*gzip.Writer)
	defer zips.Put(zip)
	zip.Reset(&out)
	if err := errors.Join(write(zip), zip.Close()); err != nil {
		return nil, err
	}
	return out.kept.Bytes(), nil
}

func packPatch(patch Patch, limit int) ([]byte, error) {
	if patch.Files == 0 {
		return nil, nil
	}
	return compress(limit, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, countsLine+"%s", patch.Files, patch.Added, patch.Removed, patch.Data)
		return err
	})
}

func unpackPatch(packed []byte, b bounds) (patch Patch, err error) {
	if len(packed) == 0 {
		return patch, nil
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return patch, err
	}
	content, err := readAtMost(zip, int64(b.patch))
	if err != nil {
		return patch, err
	}
	counts, data, _ := bytes.Cut(content, []byte("\n"))
	if _, err := fmt.Sscanf(string(counts), countsLine, &patch.Files, &patch.Added, &patch.Removed); err != nil || patch.Files <= 0 {
		return patch, errors.New("they do not start with their counts")
	}
	// Binary files are compressed once more within a patch, old and new content both.
	room := 2 * b.bytes
	for line := range bytes.Lines(data) {
		if kind, size, _ := bytes.Cut(line, []byte(" ")); string(kind) == "literal" || string(kind) == "delta" {
			n, err := strconv.ParseUint(string(bytes.TrimSpace(size)), 10, 62)
			if room -= int64(n); err != nil || room < 0 {
				return patch, fmt.Errorf("%w: over %s of binary files", ErrTooLarge, mebibytes(2*b.bytes))
			}
		}
	}
	patch.Data = data
	return patch, nil
}

// spend takes one file from what is left of the bounds.
func (b *bounds) spend(size int64) error {
	if b.files, b.bytes = b.files-1, b.bytes-size; b.files < 0 || b.bytes < 0 {
		return fmt.Errorf("%w: the files are too many or too big", ErrTooLarge)
	}
	return nil
}

// packFiles packs the regular files at or under names, which are paths from dir,
// itself a path from top. It follows no link below top.
func packFiles(ctx context.Context, top, dir string, names []string, b bounds, limit int) ([]byte, error) {
	ctx, cancel := b.deadline(ctx)
	defer cancel()
	seen, buffer := map[string]bool{}, make([]byte, 16<<10)
	packed, err := compress(limit, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		add := func(n node) error {
			if !n.isFile() || seen[n.path] || n.path == dir {
				return nil
			}
			if n.tooDeep() {
				return fmt.Errorf("%w: the path %.200q", ErrTooLarge, n.path)
			}
			seen[n.path] = true
			if err := b.spend(n.stat.Size); err != nil {
				return err
			}
			if err := archive.WriteHeader(&tar.Header{Name: n.path[len(dir)+1:], Size: n.stat.Size, Mode: int64(n.stat.Mode & 0o700)}); err != nil {
				return err
			}
			return n.copyTo(archive, buffer)
		}
		for _, name := range names {
			err := reach(top, path.Join(dir, name), func(n node) error { return n.walk(ctx, add) })
			if err != nil && !vanished(err) {
				return err
			}
		}
		return archive.Close()
	})
	if len(seen) == 0 {
		return nil, err
	}
	return packed, err
}

// checkFiles refuses what unpackFiles would fail on.
func checkFiles(packed []byte, b bounds) error {
	if len(packed) == 0 {
		return nil
	}
	isFile := map[string]bool{} // false for a directory
	return eachFile(packed, b, func(file *tar.Header, _ io.Reader) error {
		for i, name := range lineage(file.Name) {
			wasFile, taken := isFile[name]
			if wasFile || taken && i == 0 || len(path.Base(name)) > maxName {
				return fmt.Errorf("no file can be made at %.200q", file.Name)
			}
			if isFile[name] = i == 0; len(isFile) > 2*b.files {
				return fmt.Errorf("%w: the folders are too many", ErrTooLarge)
			}
		}
		return nil
	})
}

func unpackFiles(packed []byte, b bounds, into string) error {
	dir, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer dir.Close()
	return eachFile(packed, b, func(file *tar.Header, content io.Reader) error {
		if err := dir.MkdirAll(path.Dir(file.Name), 0o700); err != nil {
			return err
		}
		return createFile(dir, file.Name, file.FileInfo().Mode(), content)
	})
}

func eachFile(packed []byte, b bounds, visit func(*tar.Header, io.Reader) error) error {
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	// Headers count too, and tar reads any number of them for one file.
	const headerRoom = 2 << 10
	stream := io.LimitReader(zip, b.bytes+int64(b.files+1)*headerRoom)
	for archive := tar.NewReader(stream); ; {
		file, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err := io.Copy(io.Discard, stream) // to reach the checksum
			return err
		case err != nil:
			return err
		case file.Typeflag != tar.TypeReg || !filepath.IsLocal(file.Name) || path.Clean(file.Name) != file.Name || file.Name == "." || len(file.Name) > maxPath:
			return fmt.Errorf("%.200q is not a regular file within the home", file.Name)
		}
		if err := b.spend(file.Size); err != nil {
			return err
		}
		if err := visit(file, archive); err != nil {
			return err
		}
	}
}
