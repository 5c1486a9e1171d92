package mapping

// These say what an operator does once it runs. Only `podfit test` reads them.

// Update says that the operator replaces pods as the controller of Mapping.RunsAs does.
type Update struct {
	// Paths are those at which a change replaces the pods. Empty means spec.
	Paths []string `json:"paths,omitempty"`
	// Except are paths within those at which it does not. The paths of the counts need not be listed.
	Except []string `json:"except,omitempty"`
	// Strategy gives, by runner, the path of a strategy in that kind's own shape. Without one, its default holds.
	Strategy map[string]string `json:"strategy,omitempty"`
	// RollingUpdate is the path of a Deployment's maxSurge and maxUnavailable, where they stand without a type.
	RollingUpdate string `json:"rollingUpdate,omitempty"`
	// RevisionLabel is the key of the label that the operator sets in the place of pod-template-hash.
	RevisionLabel string `json:"revisionLabel,omitempty"`
	// SkipIf are the conditions under which the operator replaces pods in some other way.
	SkipIf []Condition `json:"skipIf,omitempty"`
}

// Budget is a PodDisruptionBudget that the operator makes, unless the pods run as a DaemonSet.
type Budget struct {
	// Name may hold {name}.
	Name string `json:"name"`
	// Unless are the conditions under which there is no such budget.
	Unless []Condition `json:"unless,omitempty"`
	// From is the path of minAvailable and maxUnavailable. Where it is absent, the two below hold.
	From           string `json:"from,omitempty"`
	MinAvailable   string `json:"minAvailable,omitempty"`
	MaxUnavailable string `json:"maxUnavailable,omitempty"`
	// Labels narrow the budget to those of the resource's pods that have them.
	Labels map[string]string `json:"labels,omitempty"`
}

// Roles are the labels of a resource's one primary, and of its other pods. The operator moves the primary's role off
// a cordoned node if another pod is Ready.
type Roles struct {
	Primary map[string]string `json:"primary"`
	Replica map[string]string `json:"replica"`
}

// Claim is a PersistentVolumeClaim that the operator makes for each pod. It is ReadWriteOnce unless its spec says.
type Claim struct {
	Name string    `json:"name"`
	If   Condition `json:"if,omitempty"`
	// Spec is the path of the claim's spec. StorageClass and Size are paths of values that override it.
	Spec         string `json:"spec,omitempty"`
	StorageClass string `json:"storageClass,omitempty"`
	Size         string `json:"size,omitempty"`
	// Ephemeral claims go with their pod.
	Ephemeral bool `json:"ephemeral,omitempty"`
}
