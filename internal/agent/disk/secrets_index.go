package disk

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assent/assent/internal/policy/secretfile"
)

// stamp changes whenever a folder's entries do. Unlike the time of modification, the time of
// change cannot be set back. The zero stamp matches nothing.
type stamp struct {
	inode   uint64
	changed int64 // in nanoseconds
}

// isReliable reports whether any later change must give another stamp. A file system's clock moves in
// ticks, so two changes in one tick look alike.
func (s stamp) isReliable(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Millisecond) == 0 {
		tick = 3 * time.Second
	}
	return s != stamp{} && now.Sub(time.Unix(0, s.changed)) > tick
}

// unchangedFolders returns, by path, the listings that are still true.
func unchangedFolders(root string, listings []listing) map[string]*listing {
	const leastShare = 256
	share := max(leastShare, len(listings)/runtime.GOMAXPROCS(0)+1)
	var workers sync.WaitGroup
	for part := range slices.Chunk(listings, share) {
		workers.Go(func() { clearChangedStamps(root, part) })
	}
	workers.Wait()
	unchanged := make(map[string]*listing, len(listings))
	for i := range listings {
		if listings[i].stamp != (stamp{}) {
			unchanged[listings[i].path] = &listings[i]
		}
	}
	return unchanged
}

// indexFile names a root's index. The name covers the lists that the index was made with, so that
// a version with other lists starts anew.
func indexFile(cacheDir, root string) string {
	if cacheDir == "" {
		return ""
	}
	const format = "1"
	key := slices.Concat([]string{format, root}, secretfile.Globs(), secretfile.RunsLater(), secretfile.RunsInCI(), dependencyFolders)
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return filepath.Join(cacheDir, fmt.Sprintf("%x.index", sum[:16]))
}

// An index is a checksum, and then five fields for each listing, each ended by a NUL.
const (
	checksumSize     = 4
	fieldsPerListing = 5
)

// loadIndex reads the saved listings. There are none if the index is missing or damaged.
func loadIndex(file string) []listing {
	data, _ := os.ReadFile(file) // one that was not read in full fails the checks
	if len(data) < checksumSize || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[checksumSize:]) {
		return nil
	}
	rest := string(data[checksumSize:])
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}
	listings := make([]listing, strings.Count(rest, "\x00")/fieldsPerListing)
	for i := range listings {
		folder := &listings[i]
		folder.path = next()
		folder.names = next()
		// The numbers parse, since the checksum matched.
		folder.entries, _ = strconv.Atoi(next())
		folder.stamp.inode, _ = strconv.ParseUint(next(), 10, 64)
		folder.stamp.changed, _ = strconv.ParseInt(next(), 10, 64)
	}
	return listings
}

// saveIndex replaces the index in one step. A failure only makes the next survey slower.
func saveIndex(file string, listings []*listing) {
	if file == "" {
		return
	}
	data := make([]byte, checksumSize)
	for _, folder := range listings {
		data = fmt.Appendf(data, "%s\x00%s\x00%d\x00%d\x00%d\x00", folder.path, folder.names, folder.entries, folder.stamp.inode, folder.stamp.changed)
	}
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[checksumSize:]))
	_ = Replace(file, data)
}
