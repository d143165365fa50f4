package record

// An OtherVersion is a range of the reader's versions under which a pattern's verdict differs.
type OtherVersion struct {
	Versions   string     `json:"versions" doc:"The library and its versions, in words"`
	Library    string     `json:"library" doc:"One of them, as --library takes it"`
	CacheBytes int64      `json:"cache_bytes" unit:"B" doc:"The chunk cache that they give the dataset"`
	CacheSlots int64      `json:"cache_slots" doc:"Its hash slots"`
	Cause      Cause      `json:"cause" doc:"The main cause of slowness there; empty if none was found"`
	Predicted  Prediction `json:"predicted"`
}
