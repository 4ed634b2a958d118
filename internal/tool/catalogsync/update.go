package catalogsync

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/importer/sections"
)

// buildUpdate copies the fields that the table has a column for from imported into a copy of current.
func buildUpdate(current *v1alpha1.CouponCampaign, imported v1alpha1.CouponCampaignSpec, fields map[sections.Field]bool) Update {
	u := Update{Current: current, Desired: current.DeepCopy()}
	spec := &u.Desired.Spec
	target, source := cmp.Or(spec.Section, &v1alpha1.Section{}), cmp.Or(imported.Section.DeepCopy(), &v1alpha1.Section{})
	copyMeetingDetails(source.Meetings, target.Meetings, fields)
	hasTimes := fields[sections.FieldMeetings] || fields[sections.FieldTime] || fields[sections.FieldStart]

	setField(&u, "capacity", &spec.Capacity, imported.Capacity)
	setOptionalField(&u, imported.Waitlist != nil, "waitlist", &spec.Waitlist, imported.Waitlist.DeepCopy())
	setOptionalField(&u, fields[sections.FieldTitle], "title", &spec.Title, imported.Title)
	setOptionalField(&u, fields[sections.FieldCourse], "section.course", &target.Course, source.Course)
	setOptionalField(&u, fields[sections.FieldComponent], "section.component", &target.Component, source.Component)
	setOptionalField(&u, fields[sections.FieldParent], "section.parent", &target.Parent, source.Parent)
	setOptionalField(&u, fields[sections.FieldCredits], "section.credits", &target.Credits, source.Credits)
	setOptionalField(&u, fields[sections.FieldInstructor], "section.instructor", &target.Instructor, source.Instructor)
	setOptionalField(&u, hasTimes, "section.meetings", &target.Meetings, source.Meetings)
	if !reflect.ValueOf(*target).IsZero() {
		spec.Section = target
	}
	return u
}

// copyMeetingDetails keeps the location and dates of a meeting whose time is unchanged, if the table has no column for them.
func copyMeetingDetails(imported, current []v1alpha1.Meeting, fields map[sections.Field]bool) {
	for index := range imported {
		m := &imported[index]
		match := slices.IndexFunc(current, func(c v1alpha1.Meeting) bool {
			return c.Start == m.Start && c.End == m.End && slices.Equal(c.Days, m.Days)
		})
		if match >= 0 && !fields[sections.FieldLocation] {
			m.Location = current[match].Location
		}
		if match >= 0 && !fields[sections.FieldDates] {
			m.Dates = current[match].Dates
		}
	}
}

// setOptionalField is setField, except that an empty value does not clear what staff have set.
func setOptionalField[T any](u *Update, hasColumn bool, path string, target *T, value T) {
	if !hasColumn || reflect.DeepEqual(*target, value) || reflect.ValueOf(value).IsZero() && isEditedByStaff(u.Current, path) {
		return
	}
	setField(u, path, target, value)
}

func setField[T any](u *Update, path string, target *T, value T) {
	if reflect.DeepEqual(*target, value) {
		return
	}
	// The spec's types always encode.
	before, _ := json.Marshal(*target)
	after, _ := json.Marshal(value)
	u.Differences = append(u.Differences, fmt.Sprintf("%s %s -> %s", path, before, after))
	*target = value
}

// isEditedByStaff reports whether the spec's field at path was set neither by an import nor by applying a manifest.
func isEditedByStaff(object *v1alpha1.CouponCampaign, path string) bool {
	keys := strings.Split("f:spec.f:"+strings.ReplaceAll(path, ".", ".f:"), ".")
	return slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Manager == fieldManager || entry.Manager == "kubectl-client-side-apply" || entry.Operation == metav1.ManagedFieldsOperationApply {
			return false
		}
		var ownedFields map[string]any
		encoded, err := json.Marshal(entry.FieldsV1)
		if err != nil || json.Unmarshal(encoded, &ownedFields) != nil {
			return false
		}
		_, isOwned, _ := unstructured.NestedFieldNoCopy(ownedFields, keys...)
		return isOwned
	})
}
