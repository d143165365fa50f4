// Package preload holds the source of the library that watches a program's HDF5 calls, and finds or builds it.
package preload

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

//go:embed src
var source embed.FS

// libraryName returns a file name that changes with the source, so that a program never loads a library with another
// log format.
func libraryName() string {
	hash := sha256.New()
	files, _ := fs.Glob(source, "src/*") // the pattern is valid
	for _, file := range files {
		text, _ := source.ReadFile(file) // it is embedded
		hash.Write(text)
	}
	return fmt.Sprintf("libh5gauge-watch-%s-%x.so", runtime.GOARCH, hash.Sum(nil)[:6])
}

// Library returns a path of the library for LD_PRELOAD. It stays valid for processes that outlive this one.
func Library() (string, error) {
	library, err := findOrBuild()
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(library, " :") { // LD_PRELOAD takes those for separators
		return publicCopy(library)
	}
	// Root's program may go on as another user, whose loader would complain of a library that it cannot read.
	if os.Geteuid() == 0 && !isPublic(library) {
		if public, err := publicCopy(library); err == nil {
			return public, nil
		}
	}
	return library, nil
}

// isPublic reports whether every user can reach and read a file.
func isPublic(path string) bool {
	const read, search = 0o004, 0o001
	for needed := fs.FileMode(read); ; needed = search {
		info, err := os.Stat(path)
		if err != nil || info.Mode()&needed == 0 {
			return false
		}
		if path == filepath.Dir(path) {
			return true
		}
		path = filepath.Dir(path)
	}
}

// publicCopy returns a copy of the library that every user can read, in a temporary folder that only this user can
// write.
func publicCopy(library string) (string, error) {
	folder, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("h5gauge-library-%d", os.Geteuid())))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	var disk unix.Statfs_t
	link, err := os.Lstat(folder)
	if err := cmp.Or(err, checkPrivate(folder), unix.Statfs(folder, &disk)); err != nil {
		return "", err
	}
	if !link.IsDir() || disk.Flags&unix.ST_NOEXEC != 0 || strings.ContainsAny(folder, " :") {
		return "", fmt.Errorf("the tracing library cannot be loaded from %s or from %s; set XDG_CACHE_HOME to a folder "+
			"with no space or colon in its path", filepath.Dir(library), folder)
	}
	if err := os.Chmod(folder, 0o755); err != nil { // whatever the umask
		return "", err
	}
	public := filepath.Join(folder, libraryName())
	if _, err := os.Stat(public); err == nil {
		return public, nil
	}
	content, err := os.ReadFile(library)
	if err != nil {
		return "", err
	}
	return install(folder, func(work string) error {
		copied := filepath.Join(work, libraryName())
		return cmp.Or(os.WriteFile(copied, content, 0o755), os.Chmod(copied, 0o755))
	})
}

// install has write create the library in a temporary folder, and then moves it to folder, so that it appears whole.
func install(folder string, write func(work string) error) (string, error) {
	work, err := os.MkdirTemp(folder, "building-")
	if err != nil {
		return "", fmt.Errorf("cannot build the tracing library: %w", err)
	}
	defer os.RemoveAll(work) //nolint:errcheck // nothing in it is needed
	if err := write(work); err != nil {
		return "", err
	}
	installed := filepath.Join(folder, libraryName())
	return installed, os.Rename(filepath.Join(work, libraryName()), installed)
}

// findOrBuild returns the library that was installed with this program, or else one in the user's cache folder,
// which it builds at first use.
func findOrBuild() (string, error) {
	program, _ := os.Executable() // without it, there is the cache
	installed := filepath.Join(filepath.Dir(program), "..", "lib", "h5gauge", libraryName())
	if _, err := os.Stat(installed); err == nil && program != "" {
		return installed, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder in which to build the tracing library: %w", err)
	}
	folder := filepath.Join(cache, "h5gauge")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("cannot build the tracing library: %w; set XDG_CACHE_HOME to a folder of yours", err)
	}
	if err := checkPrivate(folder); err != nil {
		return "", err
	}
	cached := filepath.Join(folder, libraryName())
	if _, err := os.Stat(cached); err == nil {
		return cached, nil
	}
	return Build(folder)
}

// Build compiles the library into a folder, where it appears whole, and returns its path.
func Build(folder string) (string, error) { return install(folder, compile) }

// compile copies the source into the folder work, and builds the library there.
func compile(work string) error {
	if err := os.CopyFS(work, source); err != nil {
		return fmt.Errorf("cannot build the tracing library: %w", err)
	}
	command := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	command = append(command, "-O2", "-std=gnu11", "-fPIC", "-shared", "-fvisibility=hidden",
		"-ftls-model=initial-exec", "-s", "-o", libraryName())
	files, _ := fs.Glob(source, "src/*.c") // the pattern is valid
	compiler := exec.Command(command[0], append(append(command[1:], files...), "-pthread", "-ldl")...)
	compiler.Dir = work
	if output, err := compiler.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the tracing library: %w; install a C compiler or name one in CC, "+
			"or use `make install` or the package, which include it. %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}

// checkPrivate refuses a folder from which someone else could put code into the user's program.
func checkPrivate(folder string) error {
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("others can write to %s, so no library is loaded from there; "+
			"set XDG_CACHE_HOME to a folder of yours", folder)
	}
	return nil
}
