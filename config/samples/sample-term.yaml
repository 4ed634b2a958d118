# A term that opens as soon as it is applied and stays open: at most 12 credits and 2 waitlists for each student.
# CS101 needs a lecture and one of its labs. MA101-01 conflicts with CS101-01, and the seminar fills with two students.
apiVersion: firstcome.dev/v1alpha1
kind: CampaignCatalog
metadata:
  name: sample-term
spec:
  title: Sample term
  listed: true
  limits:
    - {maxCredits: 12, maxWaitlists: 2}
  # To schedule it:
  # timeZone: Asia/Seoul
  # classDates: {from: "2027-03-02", until: "2027-06-18"}
  # windows:
  #   - {groups: [year-4], opensAt: "2027-02-10T10:00:00+09:00", closesAt: "2027-02-10T17:00:00+09:00"}
  #   - {opensAt: "2027-02-11T10:00:00+09:00", closesAt: "2027-03-08T23:00:00+09:00"}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs101-01
spec:
  catalog: sample-term
  title: Introduction to Programming
  capacity: 48
  waitlist: {size: 10}
  section:
    course: CS101
    component: lecture
    credits: 3
    meetings:
      - {days: [Mon, Wed], start: "09:00", end: "10:15", location: Engineering 101}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs101-l1
spec:
  catalog: sample-term
  title: Introduction to Programming, lab 1
  capacity: 24
  waitlist: {size: 5}
  section:
    course: CS101
    component: lab
    parent: sample-cs101-01
    credits: 1
    meetings:
      - {days: [Tue], start: "14:00", end: "15:50", location: Computer Lab A}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs101-l2
spec:
  catalog: sample-term
  title: Introduction to Programming, lab 2
  capacity: 24
  waitlist: {size: 5}
  section:
    course: CS101
    component: lab
    parent: sample-cs101-01
    credits: 1
    meetings:
      - {days: [Thu], start: "14:00", end: "15:50", location: Computer Lab A}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs101-02
spec:
  catalog: sample-term
  title: Introduction to Programming
  capacity: 24
  waitlist: {size: 10}
  section:
    course: CS101
    component: lecture
    credits: 3
    meetings:
      - {days: [Tue, Thu], start: "10:30", end: "11:45", location: Engineering 102}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs101-l3
spec:
  catalog: sample-term
  title: Introduction to Programming, lab 3
  capacity: 24
  waitlist: {size: 5}
  section:
    course: CS101
    component: lab
    parent: sample-cs101-02
    credits: 1
    meetings:
      - {days: [Fri], start: "10:00", end: "11:50", location: Computer Lab B}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-cs201-01
spec:
  catalog: sample-term
  title: Data Structures
  capacity: 40
  waitlist: {size: 10}
  section:
    course: CS201
    credits: 3
    meetings:
      - {days: [Mon, Wed], start: "13:30", end: "14:45", location: Engineering 204}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-ma101-01
spec:
  catalog: sample-term
  title: Calculus I
  capacity: 60
  waitlist: {size: 15}
  section:
    course: MA101
    credits: 3
    meetings:
      - {days: [Mon, Wed, Fri], start: "09:00", end: "09:50", location: Science 110}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-ma101-02
spec:
  catalog: sample-term
  title: Calculus I
  capacity: 60
  waitlist: {size: 15}
  section:
    course: MA101
    credits: 3
    meetings:
      - {days: [Tue, Thu], start: "09:00", end: "10:15", location: Science 110}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-ph101-01
spec:
  catalog: sample-term
  title: General Physics
  capacity: 50
  waitlist: {size: 10}
  section:
    course: PH101
    credits: 4
    meetings:
      - {days: [Mon, Wed], start: "10:30", end: "11:45", location: Science 201}
      - {days: [Fri], start: "13:00", end: "14:50", location: Physics Lab}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-ec101-01
spec:
  catalog: sample-term
  title: Principles of Economics
  capacity: 80
  waitlist: {size: 20}
  section:
    course: EC101
    credits: 3
    meetings:
      - {days: [Tue, Thu], start: "13:30", end: "14:45", location: Social Sciences 100}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-wr101-01
spec:
  catalog: sample-term
  title: Academic Writing
  capacity: 18
  waitlist: {size: 5}
  section:
    course: WR101
    credits: 2
    meetings:
      - {days: [Wed], start: "15:00", end: "16:50", location: Humanities 305}
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: sample-pl390-01
spec:
  catalog: sample-term
  title: Seminar on the Ethics of Technology
  capacity: 2
  waitlist: {size: 5}
  section:
    course: PL390
    credits: 1.5
    meetings:
      - {days: [Thu], start: "16:00", end: "17:15", location: Humanities 412}
