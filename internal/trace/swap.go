package trace

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

// ParseSwap reads OLD=NEW, which are two files or two folders. Their names may hold = too.
func ParseSwap(text string) (record.Swap, error) {
	var found []record.Swap
	problem := errors.New("give OLD=NEW")
	for at, letter := range text {
		if letter != '=' {
			continue
		}
		swap, err := newSwap(text[:at], text[at+1:])
		if err != nil {
			swap, err = newSwap(strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:]))
		}
		if err != nil {
			problem = err
			continue
		}
		found = append(found, swap)
	}
	switch len(found) {
	case 0:
		return record.Swap{}, problem
	case 1:
		return found[0], nil
	}
	return record.Swap{}, errors.New("OLD=NEW has more than one = at which it could be split; begin NEW with ./ or /")
}

// newSwap checks two names, and returns them as absolute paths without symbolic links.
func newSwap(oldName, newName string) (record.Swap, error) {
	var infos []os.FileInfo
	var paths []string
	for _, name := range []string{oldName, newName} {
		path, err := realPath(name)
		info, statErr := os.Stat(path)
		if err != nil || statErr != nil {
			return record.Swap{}, fmt.Errorf("there is no file %q", name)
		}
		infos = append(infos, info)
		paths = append(paths, path)
	}
	switch {
	case infos[0].IsDir() != infos[1].IsDir():
		return record.Swap{}, errors.New("give two files, or two folders")
	case os.SameFile(infos[0], infos[1]):
		return record.Swap{}, errors.New("both are the same file")
	}
	return record.Swap{Old: paths[0], New: paths[1]}, nil
}

// realPath returns the absolute path of an existing file, without symbolic links. It also expands ~, which a shell
// leaves as it is after the = of a word.
func realPath(name string) (string, error) {
	if _, err := os.Lstat(name); err != nil {
		rest, atHome := strings.CutPrefix(name, "~/")
		if !atHome {
			return "", err
		}
		name = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(name) {
		name = currentFolder() + "/" + name // not cleaned, since .. may follow a link
	}
	return filepath.EvalSymlinks(name)
}

// CheckSwaps refuses more swaps than the watching library takes, and two swaps for one file.
func CheckSwaps(swaps []record.Swap) error {
	if len(swaps) > maxSwaps {
		return fmt.Errorf("at most %d swaps can be given; swap two folders to cover all their files", maxSwaps)
	}
	for i, swap := range swaps {
		if slices.ContainsFunc(swaps[:i], func(other record.Swap) bool { return other.Old == swap.Old }) {
			return fmt.Errorf("%s is swapped twice", swap.Old)
		}
	}
	return nil
}

// swapSettings returns the words of H5GAUGE_WATCH by which the watching library tells whether either side of a swap has
// changed. It refuses a swap whose new file may be out of date.
func swapSettings(swaps []record.Swap) (words []string, err error) {
	var latest int64
	for _, swap := range swaps {
		olds, news, err := swappedFiles(swap)
		if err != nil {
			return nil, err
		}
		for i := range olds {
			if isNewer(olds[i], news[i]) {
				return nil, fmt.Errorf("%s was modified after %s, which may therefore hold old values; write that file again",
					PathFromHere(olds[i]), PathFromHere(news[i]))
			}
		}
		for i, files := range [][]string{olds, news} {
			path := []string{swap.Old, swap.New}[i]
			info, err := os.Stat(path)
			if err != nil {
				return nil, err
			}
			changed := lastChange(files)
			latest = max(latest, changed)
			words = append(words, hex.EncodeToString([]byte(path)),
				strconv.FormatInt(int64(info.Sys().(*syscall.Stat_t).Ino), 10), strconv.FormatInt(changed, 10))
		}
	}
	time.Sleep(untilNextTimestamp(time.Unix(0, latest), time.Now()))
	return words, nil
}

// replacedFileWarnings warns of an old file that may have been replaced by one with an earlier modification time. Its
// ctime shows that, but is also set by harmless changes such as chmod, so it is no reason to refuse.
func replacedFileWarnings(swaps []record.Swap) (warnings []string) {
	for _, swap := range swaps {
		olds, news, _ := swappedFiles(swap) // swapSettings has reported any error
		for i := range olds {
			if lastChange(olds[i:i+1]) > lastChange(news[i:i+1]) {
				warnings = append(warnings, fmt.Sprintf("--swap: %s was moved, copied, linked or given other permissions "+
					"after %s was written. If it is now another file, the program read old values", olds[i], news[i]))
				break
			}
		}
	}
	return warnings
}

// swappedFiles returns the pairs of HDF5 files that a swap stands for, as two lists of equal length.
func swappedFiles(swap record.Swap) (olds, news []string, err error) {
	if info, err := os.Stat(swap.New); err != nil || !info.IsDir() {
		return []string{swap.Old}, []string{swap.New}, err
	}
	entries, err := os.ReadDir(swap.New)
	for _, entry := range entries {
		oldFile := filepath.Join(swap.Old, entry.Name())
		newFile := filepath.Join(swap.New, entry.Name())
		if isRegular(oldFile) && isRegular(newFile) && h5.IsHDF5(newFile) {
			olds = append(olds, oldFile)
			news = append(news, newFile)
		}
	}
	return olds, news, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isNewer(path, other string) bool {
	first, firstErr := os.Stat(path)
	second, secondErr := os.Stat(other)
	return firstErr == nil && secondErr == nil && first.ModTime().After(second.ModTime())
}

// lastChange returns the latest ctime of the files, and of the symbolic links among them, in nanoseconds.
func lastChange(files []string) (latest int64) {
	for _, file := range files {
		for _, stat := range []func(string) (os.FileInfo, error){os.Stat, os.Lstat} {
			if info, err := stat(file); err == nil {
				latest = max(latest, info.Sys().(*syscall.Stat_t).Ctim.Nano())
			}
		}
	}
	return latest
}

// untilNextTimestamp returns how long to wait until a further change to a file gets a later time than its last change.
// The kernel's clock for files moves in ticks, and some file systems keep only whole or even seconds.
func untilNextTimestamp(changed, now time.Time) time.Duration {
	resolution := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		resolution += 2 * time.Second
	}
	return min(max(changed.Add(resolution).Sub(now), 0), resolution)
}

// swapWarnings warns of the opens to which a swap did not apply, and of a swap that was never used.
func swapWarnings(swap record.Swap) (warnings []string) {
	if swap.Writable > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"--swap: the program opened %s for writing or as a SWMR reader (%s), so it got that file and not %s",
			swap.Old, units.Plural(swap.Writable, "time"), swap.New))
	}
	if swap.Outdated > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"--swap: %s or %s changed while the program ran, so from then on it got the original (%s)",
			swap.Old, swap.New, units.Plural(swap.Outdated, "time")))
	}
	if swap.Opens+swap.Writable+swap.Outdated == 0 {
		warnings = append(warnings, fmt.Sprintf(
			"--swap: the program never opened %s by its name through HDF5, so %s was not used. "+
				"A file that is reached by a link, a virtual dataset or a Python file object is not swapped",
			swap.Old, swap.New))
	}
	return warnings
}
