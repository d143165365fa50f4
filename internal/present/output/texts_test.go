package output

import "testing"

func TestJSONKeepsEveryByte(t *testing.T) {
	type inner struct{ Names []string }
	value := struct {
		Inner *inner
		Keys  map[string]any
	}{&inner{[]string{"caf\xe9", "\ufffd", `\u0000e9`, "\x00e9", "\\\xff"}}, map[string]any{"\x80": "\x81", "none": nil}}
	const want = `{"Inner":{"Names":["caf\udce9","` + "\ufffd" + `","\\u0000e9","\u0000e9","\\\udcff"]},` +
		`"Keys":{"\udc80":"\udc81","none":null}}` + "\n"
	if got, err := marshal(value, false); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if value.Inner.Names[0] != "caf\xe9" {
		t.Errorf("the value has changed: %q", value.Inner.Names)
	}
}

func TestCellsAreUTF8(t *testing.T) {
	if got := cell("=\xe9 \\xe9"); got != `'=\xe9 \x5cxe9` {
		t.Errorf("got %s", got)
	}
}
