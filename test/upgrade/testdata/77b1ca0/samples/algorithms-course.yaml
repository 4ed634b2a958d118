# A course for the students on a roster, with 20 of its 60 seats kept for seniors.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cs-majors
data:
  roster.csv: |
    student_id,year
    20270001,1
    20260002,2
    20240003,4
---
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: algorithms-course
spec:
  title: Algorithms
  capacity: 60
  waitlist: {size: 30}
  listed: true
  eligibility:
    roster: {configMap: cs-majors, column: student_id}
  pools:
    - name: seniors
      groups: [year-4]
      reserved: 20
      # Seniors may also start earlier, and their unused seats go to everyone later:
      # opensAt: "2027-03-02T09:00:00+09:00"
      # releaseAt: "2027-03-02T12:00:00+09:00"
