package validate

// Rules returns the name of every rule that a Report can hold, with a line about each.
func Rules() map[string]string {
	return map[string]string{
		"unreadable":        "The file cannot be read, or is over 1 MiB.",
		"byte-order-mark":   "The file starts with a byte order mark, which neither program reads.",
		"too-many-findings": "Findings past the first 200 of a severity are left out.",

		"cyclone-syntax":     "The text is not in Cyclone's dialect of XML.",
		"cyclone-file":       "A file in the list cannot be read.",
		"cyclone-limit":      "The list names more than 64 files.",
		"cyclone-unknown":    "Cyclone has no such element or attribute in this place.",
		"cyclone-value":      "The setting does not take this value.",
		"cyclone-missing":    "Something that a list item needs is absent.",
		"cyclone-repeated":   "A setting appears twice in one block.",
		"cyclone-conflict":   "Two settings exclude each other.",
		"cyclone-variable":   "A variable is unset, or is not written as Cyclone expects.",
		"cyclone-domain":     "A block is for another domain, or names its domain too late.",
		"cyclone-override":   "A later block or item replaces a value.",
		"cyclone-empty":      "An empty file or element sets nothing.",
		"cyclone-ignored":    "The text has no effect.",
		"cyclone-misread":    "An unclosed value swallows the comma after it.",
		"cyclone-unit":       "A size or time has no unit.",
		"cyclone-start":      "Cyclone reads the configuration and then fails to start, on every machine.",
		"cyclone-deprecated": "The name has moved or is deprecated.",
		"cyclone-stall":      "Reliable UDP will stall beside shared memory.",
		"cyclone-redundant":  "Shared-memory data will go over UDP as well.",

		"roudi-syntax":      "The text is not TOML as RouDi reads it.",
		"roudi-version":     "The file does not say version = 1 under [general].",
		"roudi-missing":     "A segment, a pool, a size or a count is absent.",
		"roudi-limit":       "There are over 100 segments, or over 32 pools in one.",
		"roudi-value":       "A size or count is not an integer in range.",
		"roudi-ignored":     "RouDi does not read this key, or not in this place.",
		"roudi-group":       "A group is empty, or would be missed without stopping RouDi.",
		"pool-alignment":    "A size is not a multiple of 8.",
		"pool-order":        "Sizes do not strictly increase.",
		"pool-over-4gib":    "A pool is too large for iceoryx to address.",
		"shared-writer":     "Two segments have one writer group, so every client aborts.",
		"single-large-pool": "Small messages have only large chunks to use.",
	}
}
