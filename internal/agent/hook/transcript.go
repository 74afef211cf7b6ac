package hook

import (
	"bytes"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// readTail returns the last bytes of a file. A file that cannot be read is empty.
func readTail(path string, size int64) (tail []byte, whole bool) {
	info, err := os.Stat(path)
	isFile := err == nil && info.Mode().IsRegular()
	if !isFile {
		return nil, true
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, true
	}
	defer func() { _ = file.Close() }() // it was only read
	tail = make([]byte, min(size, info.Size()))
	read, _ := file.ReadAt(tail, info.Size()-int64(len(tail)))
	return tail[:read], size >= info.Size()
}

// lastRecord finds the last line that fits. It decodes only lines that have word as a JSON string.
func lastRecord[Record any](lines []byte, word string, fits func(Record) bool) (Record, bool) {
	quoted := []byte(`"` + word + `"`)
	for len(lines) > 0 {
		start := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		line := lines[start:]
		lines = lines[:start]
		if !bytes.Contains(line, quoted) {
			continue
		}
		var record Record
		err := json.Unmarshal(line, &record, jsontext.AllowInvalidUTF8(true))
		if err == nil && fits(record) {
			return record, true
		}
	}
	var none Record
	return none, false
}
