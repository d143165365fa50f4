package trace

import (
	"io/fs"
	"testing"
)

func TestLogsStayOutOfTheProgramsFolder(t *testing.T) {
	const cache = "/home/me/.cache"
	for _, c := range []struct {
		name, program, folder string
		variables             map[string]string
		readOnly, want        string
	}{
		{name: "plain", program: "python", folder: "/data", want: "/tmp"},
		{name: "TMPDIR", program: "python", folder: "/data", variables: map[string]string{"TMPDIR": "/fast"}, want: "/fast"},
		{name: "TMPDIR inside", program: "tar", folder: "/data", variables: map[string]string{"TMPDIR": "/data/t"}, want: "/tmp"},
		{name: "started in /tmp", program: "tar", folder: "/tmp", want: "/var/tmp"},
		{name: "read-only /tmp", program: "python", folder: "/data", readOnly: "/tmp", want: "/var/tmp"},
		{name: "launcher", program: "/bin/mpiexec.hydra", folder: "/home/me", want: cache},
		{name: "job", program: "sh", folder: "/data", variables: map[string]string{"SLURM_JOB_ID": "7"}, want: cache},
	} {
		places := logPlaces(c.program, cache, func(name string) string { return c.variables[name] })
		got := chooseLogPlace(places, c.folder, func(place string) error {
			if place == c.readOnly {
				return fs.ErrPermission
			}
			return nil
		})
		if got != c.want {
			t.Errorf("%s: the logs go to %s, want %s", c.name, got, c.want)
		}
	}
}
