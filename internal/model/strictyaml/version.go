package strictyaml

import "strconv"

// HasVersion checks a document's `version` against the one that this podfit reads. It is false, with the problem
// recorded, if the rest cannot be judged: the document is no mapping, or is in a newer format.
func (v Value) HasVersion(version int) bool {
	if !v.IsMapping() {
		v.Want("a mapping with a version")
		return false
	}
	for _, entry := range v.Entries() {
		if entry.Name != "version" {
			continue
		}
		n, err := strconv.Atoi(entry.node.Value)
		if err == nil && n > version {
			entry.Errorf("version %d is newer than this podfit reads (version %d); upgrade podfit", n, version)
			return false
		}
		if n != version {
			entry.Want(strconv.Itoa(version))
		}
		return true
	}
	v.Errorf("version is missing; start the file with `version: %d`", version)
	return true
}
