package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	kjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/result"
)

// object fills in the typed form of an object, and returns its findings.
func (d decoder) object(o *Object, p parsed) []result.Finding {
	gvk := o.GroupVersionKind()
	dropNulls(o.Object)
	if isNamespaced(gvk) && o.GetNamespace() == "" {
		o.SetNamespace(d.namespace)
	}
	checked := kindOf(gvk)
	typed, err := legacyscheme.Scheme.New(gvk)
	if err != nil || checked.strategy == nil && !typedKinds.Has(gvk.Kind) {
		return nil
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(p.json, typed); err != nil {
		o.Invalid, o.Refusal = true, err.Error()
		if checked.strategy == nil {
			return nil
		}
		return []result.Finding{o.Finding(InvalidField, result.Error, "", err.Error(), "")}
	}
	typed.(metav1.Object).SetNamespace(o.GetNamespace())
	legacyscheme.Scheme.Default(typed)
	o.Typed = typed
	return nil
}
