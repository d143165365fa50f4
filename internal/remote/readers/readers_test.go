package readers

import "testing"

// BenchmarkRemotePrediction holds these models against the real readers.
func TestWhatEachReaderAsksFor(t *testing.T) {
	const MiB = 1 << 20
	plain, paged := File{Bytes: 400 * MiB}, File{Bytes: 400 * MiB, PageBytes: 4 * MiB}
	read := func(offset, bytes int64) Read { return Read{Offset: offset, Bytes: bytes} }
	bouncing := []Read{read(0, 100), read(100*MiB, 100), read(200, 100), read(100*MiB+100, 100)}
	var sweep []Read
	for block := range int64(9) {
		sweep = append(sweep, read(block*16*MiB, 1))
	}
	for name, c := range map[string]struct {
		reader          string
		file            File
		reads           []Read
		requests, bytes int64 // without the request for the size
	}{
		"no cache":                    {Plain, plain, bouncing, 4, 400},
		"the first 16 MiB":            {ROS3v114, plain, bouncing, 3, 16*MiB + 200},
		"a read up to their last":     {ROS3v114, plain, []Read{read(16*MiB-10, 10)}, 2, 16*MiB + 10},
		"blocks in two parts":         {ROS3v2, plain, bouncing, 4, 32 * MiB},
		"the first block is pinned":   {ROS3v2, plain, append(sweep, read(0, 1), read(32*MiB, 1), read(16*MiB, 1)), 20, 160 * MiB},
		"pages in place of blocks":    {ROS3v2, paged, bouncing, 3, 20 * MiB},
		"one window":                  {S3FS, plain, bouncing, 4, 200*MiB + 400},
		"a window goes on at its end": {S3FS, plain, []Read{read(0, 10), read(50*MiB, 20)}, 2, 100*MiB + 20},
		"a window grows backwards":    {FSSpec, plain, []Read{read(MiB, 10), read(MiB-100, 200), read(MiB-50, 10)}, 2, 5*MiB + 110},
		"a far read replaces it":      {FSSpec, plain, bouncing, 4, 20*MiB + 400},
		"blocks of 4 MiB":             {BlockCache, plain, bouncing, 2, 8 * MiB},
		"a short last block":          {BlockCache, File{Bytes: 5 * MiB}, []Read{read(4*MiB-1, 2)}, 2, 5 * MiB},
	} {
		if got, want := Named(c.reader).Replay(c.file, c.reads), (Traffic{c.requests + 1, c.bytes}); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
