package v1alpha1

// Section describes a catalog's campaign as a class.
type Section struct {
	// The course. A student holds one section of each of its components, or none of the course.
	//
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:cntrl:]]')",message="write it on one line, without control characters"
	// +optional
	Course string `json:"course,omitempty"`

	// The part of the course, such as lecture or lab. If unset, the course's only or main component.
	//
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:cntrl:]]')",message="write it on one line, without control characters"
	// +optional
	Component string `json:"component,omitempty"`

	// The name of a campaign in the same catalog. A student can hold this one only together with it.
	//
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	Parent string `json:"parent,omitempty"`

	// The credits, from 0 to 1,000, rounded to three decimals.
	//
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Credits float64 `json:"credits,omitempty"`

	// The instructor, whom students can search for.
	//
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:cntrl:]]')",message="write it on one line, without control characters"
	// +optional
	Instructor string `json:"instructor,omitempty"`

	// Up to 32 weekly meetings. A section without any conflicts with no other.
	//
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Meetings []Meeting `json:"meetings,omitempty"`
}

// Weekday is a day of the week.
//
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
type Weekday string

// TimeOfDay is a time in the catalog's time zone, from 00:00 to 24:00.
//
// +kubebuilder:validation:MaxLength=5
// +kubebuilder:validation:Pattern=`^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$`
type TimeOfDay string

// Meeting is a weekly class.
//
// +kubebuilder:validation:XValidation:rule="self.end > self.start",message="must be later than start; write a class that passes midnight as two meetings",fieldPath=".end"
type Meeting struct {
	// The days of the week: Mon, Tue, Wed, Thu, Fri, Sat or Sun.
	//
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=7
	// +listType=set
	Days []Weekday `json:"days"`

	// When the class starts, in quotes: "09:00".
	Start TimeOfDay `json:"start"`

	// When the class ends. Another may start at this time.
	End TimeOfDay `json:"end"`

	// The room.
	//
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:cntrl:]]')",message="write it on one line, without control characters"
	// +optional
	Location string `json:"location,omitempty"`

	// Up to 32 ranges of dates on which the class meets. If unset, the catalog's classDates, or always.
	//
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Dates []DateRange `json:"dates,omitempty"`
}

// Date is a calendar date, such as "2027-03-02".
//
// +kubebuilder:validation:MaxLength=10
// +kubebuilder:validation:Format=date
// +kubebuilder:validation:Pattern=`^2[0-9]{3}-[0-9]{2}-[0-9]{2}$`
type Date string

// DateRange includes both of its dates.
//
// +kubebuilder:validation:XValidation:rule="self.until >= self.from",message="must not be before from",fieldPath=".until"
type DateRange struct {
	// The first date, in quotes: "2027-03-02".
	From Date `json:"from"`

	// The last date.
	Until Date `json:"until"`
}

// Cancellation ends a campaign and its claims.
type Cancellation struct {
	// The explanation that each holder and waiter is sent.
	//
	// +kubebuilder:validation:MaxLength=500
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:cntrl:]]')",message="write it on one line, without control characters"
	// +optional
	Message string `json:"message,omitempty"`
}
