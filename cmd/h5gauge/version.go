package main

import "runtime/debug"

const release = "0.1.0"

// version returns the release with the commit that the program was built from, as in 0.1.0+g17dc3e9. It ends in
// .dirty if the checkout had changes. A build outside a checkout has no commit.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return release
	}
	return versionOf(info.Settings)
}

func versionOf(settings []debug.BuildSetting) string {
	const shortHash = 7
	var commit, changes string
	for _, s := range settings {
		switch {
		case s.Key == "vcs.revision":
			commit = "+g" + s.Value[:min(len(s.Value), shortHash)]
		case s.Key == "vcs.modified" && s.Value == "true":
			changes = ".dirty"
		}
	}
	return release + commit + changes
}
