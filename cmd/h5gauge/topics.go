package main

// The texts in this file are parts of the help that belong to no one flag. Each line fits 100 columns.

var programGuide = guide{
	summary: "h5gauge measures how fast HDF5 is on your storage, compared with plain files (POSIX). It also finds why a program " +
		"reads an HDF5 or netCDF-4 file slowly, and rewrites the file with better chunks.",
	examples: []example{
		{"What does HDF5 cost on this disk?", "h5gauge run --dir /scratch"},
		{"Why is my program slow?", "h5gauge trace -- python analysis.py"},
		{"Make it fast, by writing a copy of its file with better chunks", "h5gauge tune --apply fast.nc -- python analysis.py"},
		{
			"Which chunks suit a new dataset that is read as time series?",
			"h5gauge tune --shape 730,180,360 --read ':,1,1 walk=random count=100'",
		},
		{"Test a file system; `h5gauge suite --help` shows how to add requirements", "h5gauge suite --dir /scratch"},
	},
	notes: []string{
		"`h5gauge COMMAND --help` shows a command's examples and common flags, and --help-all shows the rest.\n" +
			"`h5gauge --version` prints the version, `h5gauge man` the man page, and `h5gauge completion bash`\n" +
			"(or zsh or fish) a completion script.",
		`Exit status:
  0  success
  1  a measurement, a verification, a comparison or a requirement failed
  2  the command line or an input file cannot be used
  3  a comparison or a requirement could not be decided`,
	},
}

const patternHelp = `Patterns:
  A PATTERN says how a dataset is read or written. It starts with the shape of one read or write: a
  length for each axis, in the order that h5py and ncdump show, with : for a whole axis. That shape
  is repeated across the whole dataset, unless options follow. With the axes time, lat and lon:

  '1,:,:'                         every map, one time step after another
  ':,1,1 walk=random count=100'   100 time series, each at a random lat and lon
  'lat=1,lon=1 count=100'         the first 100 time series, if the file names its axes
  '1,:,: at=500,0,0 count=30'     30 maps, starting at time step 500
  'tas[:,10,20]'                  the one time series that this NumPy index selects
  '4KiB walk=random'              4 KiB at a time, at random places

  count=N       make N reads or writes (default: as many as cover the dataset once)
  at=0,10,10    start at this index, counted from 0 (default: the first element)
  walk=ORDER    sweep goes in storage order (default); random picks places that may repeat; shuffle
                visits each place once in random order; chunks finishes one chunk before the next`

const patternOptionsHelp = `More options of a pattern:
  step=8,8,1    move this far along each axis between reads or writes (default: their own shape, or
                any distance with walk=random)
  stride=2,2,2  take every second element inside each read or write (default: every element)
  order=3,2,1   the axes from fastest to slowest, counted from 1 (default: the last is fastest)
  batch=100     put 100 selections in one HDF5 call, as h5py does for a list of indices (default: 1)
  field=NAME    read one field of a compound type (default: all fields)
  flush         call H5Fflush after each write
  reopen        close the file and open it again between calls
  reads=70%     in run's --update, make 70% of the operations reads (default: all are writes)
  weight=3      in tune, count this pattern three times (default: 1)`

const sizeHelp = `K, M, G and T are powers of 1024. In a shape, a chunk or a pattern, one number with a unit (4K or
4KiB) is bytes, and plain numbers count elements. A TIME is written as 500ms, 30s or 5m.`

const suiteFileHelp = `Writing a suite file:
  Each [[job]] runs one command: run, unless it names another. Its other keys are that command's
  flags without the dashes, and a list of strings repeats a flag. [defaults] applies to every job
  whose command has the flag. ` + "`h5gauge run --help`" + ` explains the patterns of read and write.

` + suiteExample + `

Requirements:
  A requirement is OPERATION.FIGURE >= VALUE, or <= VALUE. The operations of a run job are write,
  read and update, and update.read and update.write when update mixes the two. Those of a meta job
  are create, stat, open, list and remove.

  mib_per_s        throughput in MiB/s (run)
  iops             reads or writes per second (run)
  vs_posix         HDF5's throughput divided by that of POSIX, so 0.8 is 20% slower (run)
  ops_per_s        operations per second (meta)
  p50, p99, p99.9  percentiles of the latency of one call, with a unit such as 5ms (run and meta)
  seconds          the time that the operation takes in one repeat (run and meta)

  Each figure gets a 95% confidence interval from its repeats, of which it needs at least 6. A
  requirement passes if the whole interval meets it, for every back end and setting in the job. It
  fails (exit status 1) if an interval lies wholly on the wrong side. Otherwise it is undecided
  (exit status 3), as it is when a busy machine could explain the miss. More repeats help.`

const suiteExample = `    [defaults]
    repeat = 9
    backend = ["posix", "sec2"]  # plain files, and HDF5 with its default driver
    shape = "256MiB"             # the size of the test file

    [[job]]
    name = "streaming"
    transfer = "4MiB"
    require = ["write.mib_per_s >= 300", "read.mib_per_s >= 500", "read.vs_posix >= 0.8"]

    [[job]]
    name = "small random reads"
    read = "4KiB walk=shuffle count=5000"
    require = ["read.iops >= 2000", "read.p99 <= 5ms"]

    [[job]]
    name = "creating files"
    command = "meta"
    kind = ["files"]
    require = ["create.ops_per_s >= 1000"]`

const comparingHelp = `Give a repeatable flag several times to compare its values; every combination is measured. A range
of sizes, such as 4K..16M, stands for 4K, 16K, 64K and so on up to 16M.`

const backendHelp = `Back ends:
  posix             a plain file, with pread and pwrite
  posix-direct      a plain file with O_DIRECT, which bypasses the page cache
  mmap              a plain file that is mapped into memory, as by numpy.memmap
  posix-collective  one plain file for all MPI ranks, of which a few do the I/O for the rest
  sec2              HDF5 with its default driver
  stdio             HDF5 through C's buffered streams
  core              HDF5 in memory, written to a file when it is closed
  family            HDF5 cut into files of one size
  split, multi      HDF5 with its metadata in one separate file, or in several
  direct            HDF5 with O_DIRECT
  mpio              parallel HDF5, with independent reads and writes
  mpio-collective   parallel HDF5, with collective reads and writes
` + "`h5gauge info` shows which of them this build has."
