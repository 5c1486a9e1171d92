package manifest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/capabilities"
)

// validate takes a defaulted object through the steps with which the API server admits a new one.
func validate(typed runtime.Object) field.ErrorList {
	// The first use fixes this for the whole process, the embedded API server included. Clusters allow privileged pods.
	capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true})
	gvk := typed.GetObjectKind().GroupVersionKind()
	// ConvertToVersion copies the object, which preparing goes on to change.
	internal, err := legacyscheme.Scheme.ConvertToVersion(typed,
		schema.GroupVersion{Group: gvk.Group, Version: runtime.APIVersionInternal})
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	meta := internal.(metav1.Object)
	stored := meta.GetUID() != ""
	meta.SetUID(cmp.Or(meta.GetUID(), "00000000-0000-0000-0000-000000000000"))
	meta.SetManagedFields(nil)
	strategy := kindOf(gvk).strategy
	if meta.GetName() == "" && meta.GetGenerateName() != "" {
		meta.SetName(strategy.GenerateName(meta.GetGenerateName()))
	}
	ctx := request.WithRequestInfo(request.WithNamespace(context.Background(), meta.GetNamespace()),
		&request.RequestInfo{IsResourceRequest: true, Verb: "create", APIGroup: gvk.Group, APIVersion: gvk.Version})

	pod, isPod := internal.(*core.Pod)
	if isPod {
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default") // as admission does
		//nolint:staticcheck // validation wants the two equal
		pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName
	}
	if isPod && stored {
		// A pod read from a cluster has been prepared once, and may have gained what a new one cannot have.
		pod.Spec.EphemeralContainers = nil
	} else {
		strategy.PrepareForCreate(ctx, internal)
	}
	return rest.ValidateCreate(ctx, internal, strategy)
}

// rejections reports what validation says of scheduling fields and of the selector. A fault elsewhere is no finding,
// but the object must not count as passed. locate turns a path in the validated object into one in the reviewed.
func (r *review) rejections(errs field.ErrorList, locate func(path string) string) {
	// Kubernetes ranges over maps as it validates.
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(fmt.Sprint(a.BadValue), fmt.Sprint(b.BadValue)))
	})
	for _, err := range errs {
		path := locate(err.Field)
		isSelector := r.pods == nil &&
			(Within(path, "spec.selector") || strings.Contains(err.Detail, "`selector` does not match"))
		schedules := r.layout.schedules(path)
		if r.pods != nil && !schedules {
			continue // the operator writes the rest of the pod
		}
		message := describeRejection(err)
		r.refuse(path + ": " + message)
		switch {
		case r.isExplained(path, err) || len(r.findings) == maxMisfits:
		case schedules:
			path = r.refine(path, err)
			r.report(InvalidField, path, "Kubernetes rejects "+r.fieldName(path)+": "+message, rejectionFix(err))
		case isSelector:
			r.report(InvalidField, path, "the API server refuses the "+r.GetKind()+": "+message,
				"Give spec.selector labels that the pod template has.")
			r.explained = append(r.explained, "spec.selector", parent(r.layout.podSpec)+".metadata.labels")
		case r.unchecked == "":
			r.unchecked = "the API server would refuse it, for a fault outside scheduling: " + path + ": " + message
		}
	}
}

func (r *review) isExplained(path string, err *field.Error) bool {
	return slices.ContainsFunc(r.explained, func(known string) bool {
		isMissed := err.Type == field.ErrorTypeRequired || err.BadValue == "" || slices.Contains(r.unread, known)
		return known == path || known == parent(path) || isMissed && Within(path, known)
	})
}

// refine points at the entry of a label map, or at the toleration's value, where validation names only a neighbour.
func (r *review) refine(path string, err *field.Error) string {
	if strings.Contains(err.Detail, "value must be empty") {
		return child(parent(path), "value")
	}
	if err.Origin == repeatedLabelKey { // validation puts the key's index on the term
		term := parent(path)
		return child(term, "matchLabelKeys") + path[len(term):]
	}
	if template, _, ok := r.Template(); ok && path == r.layout.inObject("nodeSelector") {
		for _, key := range sortedKeys(template.Spec.NodeSelector) {
			if bad := fmt.Sprint(err.BadValue); bad == key || bad == template.Spec.NodeSelector[key] {
				return child(path, key)
			}
		}
	}
	return strings.TrimSuffix(path, ".{topologyKey, whenUnsatisfiable}")
}

// fieldName is the last step of a path, but keeps a label's key whole.
func (r *review) fieldName(path string) string {
	if selector := r.layout.inObject("nodeSelector"); selector != "" && Within(path, selector) {
		return "nodeSelector" + path[len(selector):]
	}
	return lastStep(path)
}

var regexHint = regexp.MustCompile(` \(e\.g\. .*regex used for validation is .*\)`)

// describeRejection is Kubernetes' message, without its regular expressions and its dumps of whole structs.
func describeRejection(err *field.Error) string {
	short := *err
	if reflect.Indirect(reflect.ValueOf(err.BadValue)).Kind() == reflect.Struct {
		if text, ok := err.BadValue.(fmt.Stringer); ok && len(text.String()) < maxLabelLength {
			short.BadValue = text.String()
		} else {
			short.BadValue = field.OmitValueType{}
		}
	}
	return regexHint.ReplaceAllString(short.ErrorBody(), "")
}

func rejectionFix(err *field.Error) string {
	name := lastStep(err.Field)
	switch {
	case strings.Contains(err.Detail, "value must be empty"):
		return "Remove the value, or use operator Equal."
	case strings.Contains(err.Detail, "not a valid selector operator"):
		return "Use In, NotIn, Exists or DoesNotExist, in that case. Node affinity also has Gt and Lt."
	case err.Origin == repeatedLabelKey:
		return "Keep the key in only one of matchLabelKeys and labelSelector."
	case strings.Contains(err.Detail, "cannot be both set"):
		return "Keep only one of minAvailable and maxUnavailable."
	case err.Type == field.ErrorTypeRequired:
		return "Set " + name + "."
	case err.Type == field.ErrorTypeNotSupported:
		return "Use one of the supported values, in the same case."
	case err.Type == field.ErrorTypeDuplicate:
		return "Keep only one of the two."
	case err.Type == field.ErrorTypeForbidden:
		return "Remove " + name + ", or change the field that forbids it."
	}
	return "Change " + name + " so that it meets the rule in the message."
}
