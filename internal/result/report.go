package result

// SchemaVersion is the version of the JSON report.
const SchemaVersion = 1

// The exit statuses.
const (
	ExitClean       = 0
	ExitFailed      = 1
	ExitBadInput    = 2
	ExitEnvironment = 3
)

// Report is everything that one run found.
type Report struct {
	SchemaVersion int       `json:"schemaVersion"`
	Summary       Summary   `json:"summary"`
	Findings      []Finding `json:"findings"`
	Skipped       []Skip    `json:"skipped"`
	Cases         []Case    `json:"cases"`
	Probes        []Probe   `json:"probes,omitempty"`
	// Errors are the inputs that could not be read. The others were still checked.
	Errors []InputError `json:"errors,omitempty"`
	// Checked lists the workloads that `check` examined, for formats that show passes.
	Checked []Checked `json:"-"`
}

// Checked is a workload that the rules ran on.
type Checked struct {
	Object    string // Kind/name
	Namespace string
	File      string
}

// Summary counts cases in `test`, and workloads in `check`.
type Summary struct {
	Workloads int `json:"workloads"`
	Passed    int `json:"passed"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
	Errored   int `json:"errored"`
}
