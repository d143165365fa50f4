package main

import "testing"

// Seven seeds have each format, --join, --stack and --unpack. The script takes any other seeds too.
func TestJoinedArchivesAgreeWithTheirReaders(t *testing.T) {
	newWorkplace(t).run(0, script("joins.py")+" 0 7").says("7 archives agree")
}
