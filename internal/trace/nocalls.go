package trace

import (
	"bytes"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// evidence is what is known of a program in which no call was seen.
type evidence struct {
	markers              []string // the empty files that the watching library left among the logs
	unlogged             bool     // a log, or their folder, could not be written
	static, linksHDF5    bool     // the program's file is static, or has HDF5 linked into it
	julia                bool
	netCDF3              string // an argument that names such a file
	otherUser, signalled bool   // how it ended
}

func gatherEvidence(program []string, logs *logFolder, end programExit) evidence {
	path, _ := Locate(program[0]) // it has run
	e := evidence{
		unlogged: logs.path == "" || logs.unlogged() != "" || len(logs.files(".counts")) > 0,
		julia:    strings.HasPrefix(filepath.Base(path), "julia"), otherUser: end.otherUser, signalled: end.Signaled(),
	}
	e.static, e.linksHDF5 = inspectLinking(path)
	for _, mark := range logs.files("") {
		e.markers = append(e.markers, filepath.Base(mark))
	}
	if i := slices.IndexFunc(program[1:], h5.IsNetCDF3); i >= 0 {
		e.netCDF3 = program[1+i]
	}
	return e
}

// whyNoCalls returns the likeliest reason why no call was seen.
func whyNoCalls(e evidence) string {
	marked := func(mark string) bool { return slices.Contains(e.markers, mark) }
	switch {
	case e.unlogged:
		return "The trace's log could not be written."
	case e.linksHDF5 && !marked("libhdf5"):
		return "The program has HDF5 linked statically, and only calls into a shared libhdf5 can be traced."
	case e.static && !marked("started"):
		return "The program is linked statically, so h5gauge's tracing library cannot be loaded into it."
	case !marked("started"):
		return "The tracing library was not loaded into the program, as happens if the program is setuid, " +
			"is for another architecture, or runs in a container."
	case marked("old"):
		return "The program's libhdf5 is older than 1.10.3, and cannot be traced."
	case marked("libjulia") || e.julia:
		return "Julia looks up HDF5's functions by itself, so its calls cannot be traced."
	case e.netCDF3 != "":
		return e.netCDF3 + " is a netCDF-3 file, which is read without HDF5; `" +
			input.ConversionCommand(e.netCDF3) + "` makes it netCDF-4."
	case e.otherUser && !marked("libhdf5"):
		return "The program switched to another user, who may have no access to the tracing library or its log; " +
			"run h5gauge as that user."
	case e.signalled:
		return "A signal ended the program, perhaps before its first call."
	case marked("libnetcdf"):
		return "The program loaded netCDF and opened no file through HDF5, as happens with netCDF-3 files; " +
			"`ncdump -k FILE` tells the kind, and `" + input.ConversionCommand("FILE") + "` makes one netCDF-4."
	case marked("libhdf5"):
		return "The program loaded libhdf5, but either opened no file with it, or looks up its functions " +
			"by itself, as ctypes and Julia do."
	}
	return "No process loaded a shared libhdf5, as far as could be seen. The program uses no HDF5, has it linked " +
		"statically, or reads netCDF-3; or its workers start without LD_PRELOAD, or where they cannot reach the log."
}

// exports reports whether a program's file defines a dynamic symbol.
func exports(path, name string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()                  //nolint:errcheck // read-only
	symbols, _ := file.DynamicSymbols() // a static program has none
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF })
}

// inspectLinking reports whether a program's file is linked statically, and whether it has HDF5's code in it.
func inspectLinking(path string) (static, hasHDF5 bool) {
	file, err := elf.Open(path)
	if err != nil {
		return false, false
	}
	defer file.Close() //nolint:errcheck // read-only
	static = !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if constants := file.Section(".rodata"); constants != nil {
		data, _ := constants.Data() // what cannot be read shows nothing
		hasHDF5 = bytes.Contains(data, []byte("HDF5_DISABLE_VERSION_CHECK"))
	}
	return static, hasHDF5
}
