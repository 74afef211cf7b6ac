package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/assent/assent/internal/redact"
)

const maxFileSize = 1 << 20

// readText reads text as an editor or a shell saved it, with or without a byte order mark.
func readText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if len(text) > maxFileSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return text, err
}

// readFile masks the path in its errors, since people put a token where its file's name belongs.
func readFile(path string) (text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		text, err = readText(file)
		_ = file.Close() // it was only read
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		shown, _ := redact.Text(path)
		return nil, fmt.Errorf("cannot read %s: %w", shown, err)
	}
	return text, nil
}

// ReadFile reads a small text file that the configuration names.
func ReadFile(path string) ([]byte, error) { return readFile(path) }

// ReadToken reads a token that is alone in its input. No error repeats the input.
func ReadToken(r io.Reader, source string) (string, error) {
	text, err := readText(r)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", source, err)
	}
	return CleanToken(string(text), source)
}

// ReadTokenFile is ReadToken for a file.
func ReadTokenFile(path string) (string, error) {
	text, err := readFile(expandTilde(path))
	if err != nil {
		return "", err
	}
	return CleanToken(string(text), path)
}

// CleanToken drops the white space around a token, and refuses anything else beside it.
func CleanToken(text, source string) (string, error) {
	token := strings.TrimSpace(text)
	if token == "" {
		return "", fmt.Errorf("%s is empty; it should hold a token", source)
	}
	if strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"'=`, c) }) {
		return "", fmt.Errorf("%s holds more than a token; keep the token alone, on one line, with no name or quotes", source)
	}
	return token, nil
}

// WritePrivate replaces a file with one line that only its owner can read. A crash leaves the old
// file or the new one.
func WritePrivate(path, line string) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_, err = file.WriteString(line + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write %s: %w", path, err), os.Remove(file.Name()))
	}
	return nil
}
