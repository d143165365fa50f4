package cube_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"log"

	"github.com/h5gauge/h5gauge/cube"
)

func ExampleReport() {
	solve := &cube.Call{Name: "solve", Values: map[string][]float64{"time": {2.5, 2.75}}}
	report := cube.Report{
		Metrics: []cube.Metric{{Name: "time", Title: "Time", Unit: "sec"}},
		Root:    &cube.Call{Name: "main", Values: map[string][]float64{"time": {3, 3}}, Callees: []*cube.Call{solve}},
		Machine: "cluster",
		Nodes:   []cube.Node{{Name: "node1", Processes: []cube.Process{{Name: "rank 0", Rank: 0}, {Name: "rank 1", Rank: 1}}}},
	}
	var file bytes.Buffer // saved as profile.cubex, it opens in Cube
	if err := report.Write(&file); err != nil {
		log.Fatal(err)
	}
	members := tar.NewReader(&file)
	for member, err := members.Next(); err == nil; member, err = members.Next() {
		fmt.Println(member.Name)
	}
	// Unordered output:
	// 0.index
	// 0.data
	// anchor.xml
}
